// Kafka's record batch, format 2: https://kafka.apache.org/documentation/#recordbatch
import type { Buffer } from "node:buffer";

/** Where each field of a batch's header begins. */
export const AT = {
  firstOffset: 0,
  length: 8,
  leaderEpoch: 12,
  format: 16,
  checksum: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  firstTime: 27,
  greatestTime: 35,
  producerId: 43,
  producerEpoch: 51,
  firstSequence: 53,
  count: 57,
  records: 61,
} as const;

export const FORMAT = 2;
export const ATTRIBUTES = { codec: 0x07, brokersTime: 0x08, transactional: 0x10, control: 0x20 } as const;

/** The one header that Freshet writes. */
export const HEADER_NAME = "freshet";

/** Offsets and times are far below 2^53. */
export const int64At = (bytes: Buffer, at: number): number =>
  bytes.readInt32BE(at) * 2 ** 32 + bytes.readUInt32BE(at + 4);
