import { type Buffer, isUtf8 } from "node:buffer";
import { crc32c } from "@node-rs/crc32";
import { reasonOf, ServerError } from "../../../../links/mod.ts";
import { RECORD_BYTES_MAX } from "../../../limits.ts";
import type { Message } from "../../log.ts";
import { inflate } from "./codecs.ts";
import { AT, ATTRIBUTES, FORMAT, HEADER_NAME, int64At } from "./layout.ts";

/** A batch as it came. It is inflated only if it is read. */
export interface Batch {
  readonly first: number;
  /** Past its last offset. */
  readonly end: number;
  readonly producerId: bigint;
  /** It ends a transaction, or belongs to one that was aborted. */
  readonly isVoid: boolean;
  readonly bytes: Buffer;
}

export interface Incoming extends Message {
  readonly header: string | null;
  /** Only if keys were asked for. */
  readonly key?: string | undefined;
  /** Only if bytes were asked for, in place of the text. */
  readonly bytes?: Uint8Array;
}

type Wanted = "texts" | "texts and keys" | "bytes";

export interface AbortedTransaction {
  readonly producerId: bigint;
  readonly first: number;
}

const EXCERPT_BYTES = 64 * 1024;
const TIME_MS_MAX = Date.UTC(2200, 0);

/** A producer may give no time, or one in micro- or nanoseconds. The clock is no stand-in, as a replay must agree. */
const usableMs = (timeMs: number): number => (timeMs > 0 && timeMs < TIME_MS_MAX ? timeMs : 0);

/** The whole batches that a fetch gave for the partition `name`. It may have cut the last short. */
export function batchesIn(all: Buffer, aborted: readonly AbortedTransaction[], name: string): Batch[] {
  const ahead = aborted.toSorted((a, b) => b.first - a.first);
  const aborting = new Set<bigint | undefined>();
  const batches: Batch[] = [];
  for (let at = 0; at + AT.leaderEpoch <= all.length; ) {
    const next = at + AT.leaderEpoch + all.readUInt32BE(at + AT.length);
    if (next > all.length) break;
    const bytes = all.subarray(at, next);
    const first = int64At(bytes, AT.firstOffset);
    if (bytes[AT.format] !== FORMAT)
      throw unreadable(name, first, "it is in a format from before Kafka 0.11");
    const end = first + bytes.readInt32BE(AT.lastOffsetDelta) + 1;
    const producerId = bytes.readBigInt64BE(AT.producerId);
    const attributes = bytes.readInt16BE(AT.attributes);
    while ((ahead.at(-1)?.first ?? end) < end) aborting.add(ahead.pop()?.producerId);
    const isMarker = (attributes & ATTRIBUTES.control) !== 0;
    const isAborted = (attributes & ATTRIBUTES.transactional) !== 0 && aborting.has(producerId);
    if (isMarker) aborting.delete(producerId);
    batches.push({ first, end, producerId, isVoid: isMarker || isAborted, bytes });
    at = next;
  }
  return batches;
}

export function messagesIn(batch: Batch, name: string, wanted: Wanted = "texts"): Incoming[] {
  const { bytes, first, end } = batch;
  if (crc32c(bytes.subarray(AT.attributes)) !== bytes.readUInt32BE(AT.checksum))
    throw unreadable(name, first, "its checksum is wrong, so the broker's copy may be damaged");
  if (batch.isVoid || bytes.readInt32BE(AT.count) === 0) return [];
  try {
    const codec = bytes.readInt16BE(AT.attributes) & ATTRIBUTES.codec;
    return readRecords(batch, inflate(codec, bytes.subarray(AT.records)), wanted);
  } catch (error) {
    if (wanted === "bytes") throw error;
    const problem = `offsets ${first} to ${end - 1} of ${name} cannot be unpacked: ${reasonOf(error)}`;
    const receivedMs = usableMs(int64At(bytes, AT.greatestTime));
    return [{ line: first, text: "", problem, receivedMs, header: null }];
  }
}

function readRecords({ bytes, first }: Batch, records: Buffer, wanted: Wanted): Incoming[] {
  const brokersTime = (bytes.readInt16BE(AT.attributes) & ATTRIBUTES.brokersTime) !== 0;
  const firstMs = int64At(bytes, brokersTime ? AT.greatestTime : AT.firstTime);
  let at = 0;
  const varint = (): number => {
    let value = 0;
    for (let weight = 1, byte = 128; byte >= 128; weight *= 128) {
      byte = records[at++] ?? 0;
      value += (byte & 127) * weight;
    }
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  };
  /** Passes a field, and gives where it began. */
  const field = (): number => {
    const length = Math.max(0, varint());
    at += length;
    return at - length;
  };

  const messages: Incoming[] = [];
  for (let left = bytes.readInt32BE(AT.count); left > 0; left--) {
    varint();
    at++;
    const delayMs = varint();
    const line = first + varint();
    const keyStart = field();
    const key = wanted === "texts and keys" ? records.toString("utf8", keyStart, at) : undefined;
    const start = field();
    const end = at;
    let header: string | null = null;
    for (let headers = varint(); headers > 0; headers--) {
      const name = field();
      const isOurs = at - name === HEADER_NAME.length && records.toString("latin1", name, at) === HEADER_NAME;
      const value = field();
      if (isOurs) header = records.toString("utf8", value, at);
    }
    if (at > records.length) throw new Error("its records end early");
    const receivedMs = usableMs(brokersTime ? firstMs : firstMs + delayMs);
    if (wanted === "bytes") {
      messages.push({ line, text: "", receivedMs, header, bytes: records.subarray(start, end) });
      continue;
    }
    const tooLong = header === null && end - start > RECORD_BYTES_MAX;
    const text = records.toString("utf8", start, tooLong ? start + EXCERPT_BYTES : end);
    let problem: string | undefined;
    if (tooLong) problem = `it has ${end - start} bytes, and the limit is ${RECORD_BYTES_MAX}`;
    else if (text.includes("\ufffd") && !isUtf8(records.subarray(start, end))) problem = "it is not UTF-8";
    messages.push({ line, text: header === null ? text.trim() : text, problem, receivedMs, header, key });
  }
  return messages;
}

function unreadable(name: string, offset: number, reason: string): ServerError {
  return new ServerError(
    `Cannot read the batch at offset ${offset} of ${name}: ${reason}. To go on without it, remove it with kafka-delete-records`,
  );
}
