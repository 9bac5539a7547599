import { Buffer } from "node:buffer";
import { gunzipSync, gzipSync, zstdDecompressSync } from "node:zlib";
import { decompressFrameSync } from "lz4-napi";
import { uncompressSync } from "snappy";

/** A batch names its codec by its place here. */
const INFLATERS: readonly ((bytes: Buffer) => Buffer)[] = [
  (bytes) => bytes,
  (bytes) => gunzipSync(bytes, zlibOptions(bytes)),
  unsnap,
  decompressFrameSync,
  (bytes) => zstdDecompressSync(bytes, zlibOptions(bytes)),
];

/** Every client reads gzip, and at its lowest level it costs no more than the others. */
export const GZIP = 1;
const INFLATED_BYTES_MAX = 256 * 2 ** 20;
const XERIAL_MAGIC = Buffer.from("\x82SNAPPY\0", "latin1");
const XERIAL_HEADER_BYTES = 16;

export function deflate(bytes: Buffer): Buffer {
  return gzipSync(bytes, { level: 1, chunkSize: (bytes.length >> 2) + 256 });
}

export function inflate(codec: number, bytes: Buffer): Buffer {
  const inflater = INFLATERS[codec];
  if (!inflater) throw new Error(`there is no codec ${codec}`);
  return inflater(bytes);
}

/** One chunk mostly holds it all, which saves joining them. */
function zlibOptions({ length }: Buffer): { chunkSize: number; maxOutputLength: number } {
  return { chunkSize: Math.min(16 * length + 256, 4 * 2 ** 20), maxOutputLength: INFLATED_BYTES_MAX };
}

/** Java writes blocks, each after its length. librdkafka writes one bare block. */
function unsnap(bytes: Buffer): Buffer {
  const block = (compressed: Buffer): Buffer => uncompressSync(compressed, { asBuffer: true }) as Buffer;
  if (!bytes.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return block(bytes);
  const blocks: Buffer[] = [];
  for (let at = XERIAL_HEADER_BYTES; at < bytes.length; ) {
    const end = at + 4 + bytes.readUInt32BE(at);
    blocks.push(block(bytes.subarray(at + 4, end)));
    at = end;
  }
  return Buffer.concat(blocks);
}
