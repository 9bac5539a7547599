import { statfsSync } from "node:fs";

/** Enough for a checkpoint of the tables and a compaction of the state at once. */
const RESERVE_BYTES_MAX = 512 * 2 ** 20;
const RESERVE_SHARE_MAX = 0.1;

export interface Room {
  readonly sizeBytes: number;
  readonly freeBytes: number;
  /** The log leaves this much free, so that the state and the tables can store what it has acknowledged. */
  readonly reserveBytes: number;
  fits(bytes: number): boolean;
}

/** Of the disk that a folder is on. */
export function roomIn(directory: string): Room {
  const { blocks, bavail, bsize } = statfsSync(directory);
  const [sizeBytes, freeBytes] = [blocks * bsize, bavail * bsize];
  const reserveBytes = Math.floor(Math.min(RESERVE_BYTES_MAX, RESERVE_SHARE_MAX * sizeBytes));
  // Some file systems tell no size.
  const fits = (bytes: number): boolean => sizeBytes === 0 || freeBytes - bytes >= reserveBytes;
  return { sizeBytes, freeBytes, reserveBytes, fits };
}

export function requireRoom(directory: string, bytes: number): void {
  const { freeBytes, fits } = roomIn(directory);
  if (fits(bytes)) return;
  const message = `${directory} has ${Math.floor(freeBytes / 2 ** 20)} MiB left, which the state and the tables need`;
  throw Object.assign(new Error(message), { code: "ENOSPC" });
}
