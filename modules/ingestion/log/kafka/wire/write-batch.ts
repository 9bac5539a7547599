import { Buffer } from "node:buffer";
import { crc32c } from "@node-rs/crc32";
import { deflate, GZIP } from "./codecs.ts";
import { AT, FORMAT, HEADER_NAME } from "./layout.ts";

export interface Outgoing {
  readonly key: string | null;
  /** Null for a tombstone. */
  readonly value: string | Uint8Array | null;
  readonly header: string | null;
  readonly timeMs: number;
}

/** Lets a broker tell a batch that is sent again from a new one. */
export interface Sequence {
  readonly producerId: bigint;
  readonly producerEpoch: number;
  next: number;
}

/** A record's lengths, time, offset and the name of its header. */
const OVERHEAD_BYTES_MAX = 64;
/** Compressing less saves next to nothing. */
const COMPRESSED_BYTES_MIN = 2048;

/** Before compression. */
export const BATCH_CHARS_MAX = 2 * 2 ** 20;
/** Fresh memory costs a page fault for every few records, so they are all laid out here. */
const scratch = Buffer.allocUnsafeSlow(3 * BATCH_CHARS_MAX);

export const charsOf = ({ key, value, header }: Outgoing): number =>
  (key?.length ?? 0) + (value?.length ?? 0) + (header?.length ?? 0) + OVERHEAD_BYTES_MAX;

export function writeBatch(messages: readonly Outgoing[], sequence: Sequence): Buffer {
  const firstMs = Math.floor(messages[0]?.timeMs ?? 0);
  const plain = writeRecords(messages, firstMs);
  const compressed = plain.length >= COMPRESSED_BYTES_MIN;
  const batch = Buffer.concat([Buffer.alloc(AT.records), compressed ? deflate(plain) : plain]);
  const greatestMs = messages.reduce((greatest, { timeMs }) => Math.max(greatest, timeMs), firstMs);
  batch.writeInt32BE(batch.length - AT.leaderEpoch, AT.length);
  batch.writeInt32BE(-1, AT.leaderEpoch);
  batch.writeInt8(FORMAT, AT.format);
  batch.writeInt16BE(compressed ? GZIP : 0, AT.attributes);
  batch.writeInt32BE(messages.length - 1, AT.lastOffsetDelta);
  batch.writeBigInt64BE(BigInt(firstMs), AT.firstTime);
  batch.writeBigInt64BE(BigInt(Math.floor(greatestMs)), AT.greatestTime);
  batch.writeBigInt64BE(sequence.producerId, AT.producerId);
  batch.writeInt16BE(sequence.producerEpoch, AT.producerEpoch);
  batch.writeInt32BE(sequence.next, AT.firstSequence);
  batch.writeInt32BE(messages.length, AT.count);
  batch.writeUInt32BE(crc32c(batch.subarray(AT.attributes)), AT.checksum);
  return batch;
}

function writeRecords(messages: readonly Outgoing[], firstMs: number): Buffer {
  const bytesMax = 3 * messages.reduce((sum, message) => sum + charsOf(message), 0);
  const bytes = bytesMax <= scratch.length ? scratch : Buffer.allocUnsafe(bytesMax);
  let at = 0;
  const varint = (value: number): void => {
    let rest = zigzag(value);
    for (; rest >= 128; rest = Math.floor(rest / 128)) bytes[at++] = (rest & 127) | 128;
    bytes[at++] = rest;
  };
  const text = (value: Outgoing["value"], length: number): void => {
    varint(length);
    if (typeof value === "string") bytes.write(value, at);
    else if (value) bytes.set(value, at);
    at += Math.max(0, length);
  };
  messages.forEach(({ key, value, header, timeMs }, index) => {
    const [keyBytes, valueBytes, headerBytes] = [lengthOf(key), lengthOf(value), lengthOf(header)];
    const delayMs = Math.floor(timeMs) - firstMs;
    const headers = 1 + (header === null ? 0 : sized(HEADER_NAME.length) + sized(headerBytes));
    varint(1 + varintBytes(delayMs) + varintBytes(index) + sized(keyBytes) + sized(valueBytes) + headers);
    bytes[at++] = 0;
    varint(delayMs);
    varint(index);
    text(key, keyBytes);
    text(value, valueBytes);
    varint(header === null ? 0 : 1);
    if (header === null) return;
    text(HEADER_NAME, HEADER_NAME.length);
    text(header, headerBytes);
  });
  return bytes.subarray(0, at);
}

const lengthOf = (text: Outgoing["value"]): number => (text === null ? -1 : Buffer.byteLength(text));
const sized = (length: number): number => varintBytes(length) + Math.max(length, 0);
const zigzag = (value: number): number => (value < 0 ? -2 * value - 1 : 2 * value);

function varintBytes(value: number): number {
  let count = 1;
  for (let rest = zigzag(value); rest >= 128; rest = Math.floor(rest / 128)) count++;
  return count;
}
