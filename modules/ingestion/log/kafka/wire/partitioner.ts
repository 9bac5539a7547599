import { Buffer } from "node:buffer";

const SEED = 0x9747b28c;
const MIX = 0x5bd1e995;
const scratch = Buffer.alloc(1024);

/** The partition that Java's producer gives a key, so that a device's records stay together whoever writes them. */
export function partitionOf(key: string, partitions: number): number {
  const bytes = 3 * key.length <= scratch.length ? scratch : Buffer.alloc(3 * key.length);
  return (murmur2(bytes, bytes.write(key)) & 0x7fffffff) % partitions;
}

function murmur2(bytes: Buffer, length: number): number {
  const whole = length & ~3;
  let hash = SEED ^ length;
  for (let at = 0; at < whole; at += 4) {
    const word = Math.imul(bytes.readInt32LE(at), MIX);
    hash = Math.imul(hash, MIX) ^ Math.imul(word ^ (word >>> 24), MIX);
  }
  if (whole < length) hash = Math.imul(hash ^ bytes.readUIntLE(whole, length - whole), MIX);
  hash = Math.imul(hash ^ (hash >>> 13), MIX);
  return hash ^ (hash >>> 15);
}
