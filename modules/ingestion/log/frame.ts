// An entry on disk: a 20-byte header (CRC-32 of the rest, payload length, first offset, record count),
// then zstd of a line of JSON with the arrival and rejections, and a line for each record.
import { Buffer } from "node:buffer";
import { promisify } from "node:util";
import { constants, crc32, zstdCompress, zstdCompressSync, zstdDecompress } from "node:zlib";
import { borrowBuffer } from "../spare-buffers.ts";
import type { Entry } from "./log.ts";

export const HEADER_BYTES = 20;
const NEWLINE = 10;
const CHUNK_BYTES = 256 * 1024;
/** Up to here, handing the bytes to another thread costs more than compressing them. */
const SMALL_BYTES_MAX = 8192;

const [compress, decompress] = [promisify(zstdCompress), promisify(zstdDecompress)];

export interface FrameHeader {
  readonly frameBytes: number;
  readonly offset: number;
  readonly count: number;
}

export const countOf = (entry: Entry): number => entry.records.length + entry.rejections.length;

const sizes = new WeakMap<Entry, number>();

/** In characters. */
export function sizeOf(entry: Entry): number {
  return sizes.getOrInsertComputed(entry, ({ records, rejections, parcels }) => {
    if (parcels) return parcels.reduce((size, { length }) => size + length, 0);
    const rejected = rejections.reduce((size, { text, reason }) => size + text.length + reason.length, 0);
    return records.reduce((size, record) => size + record.length, rejected);
  });
}

export async function compressEntry({ records, ...rest }: Entry): Promise<Buffer> {
  const lines = [JSON.stringify(rest), ...records];
  using loan = borrowBuffer(lines.reduce((sum, line) => sum + 3 * line.length + 1, 0));
  const { buffer } = loan;
  let end = 0;
  for (const line of lines) {
    end += buffer.write(line, end);
    buffer[end++] = NEWLINE;
  }
  const text = buffer.subarray(0, end - 1);
  const options = {
    pledgedSrcSize: text.length,
    params: { [constants.ZSTD_c_compressionLevel]: 1 },
    chunkSize: Math.min(CHUNK_BYTES, end + 64),
  };
  return end <= SMALL_BYTES_MAX ? zstdCompressSync(text, options) : await compress(text, options);
}

export function frameOf(payload: Buffer, offset: number, count: number): Buffer {
  const frame = Buffer.concat([Buffer.alloc(HEADER_BYTES), payload]);
  frame.writeUInt32LE(payload.length, 4);
  frame.writeBigUInt64LE(BigInt(offset), 8);
  frame.writeUInt32LE(count, 16);
  frame.writeUInt32LE(crc32(frame.subarray(4)), 0);
  return frame;
}

/** The header of the frame that begins at `start`, or null if no whole, intact frame does. */
export function checkFrame(bytes: Buffer, start: number): FrameHeader | null {
  if (start + HEADER_BYTES > bytes.length) return null;
  const end = start + HEADER_BYTES + bytes.readUInt32LE(start + 4);
  if (end > bytes.length || crc32(bytes.subarray(start + 4, end)) !== bytes.readUInt32LE(start)) return null;
  const offset = Number(bytes.readBigUInt64LE(start + 8));
  return { frameBytes: end - start, offset, count: bytes.readUInt32LE(start + 16) };
}

export async function entryOf(frame: Buffer): Promise<Entry> {
  const text = await decompress(frame.subarray(HEADER_BYTES), { chunkSize: CHUNK_BYTES });
  const [rest = "", ...records] = linesOf(text);
  return { ...JSON.parse(rest), records };
}

/** Decoded as one text, they would all take two bytes a character if any needed to, and be slower to read. */
function linesOf(bytes: Buffer): string[] {
  const lines: string[] = [];
  for (let start = 0, end = 0; start <= bytes.length; start = end + 1) {
    end = bytes.indexOf(NEWLINE, start);
    if (end === -1) end = bytes.length;
    lines.push(bytes.toString("utf8", start, end));
  }
  return lines;
}
