import type { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { FIRST_LINE, type LinePlace } from "../../ingestion/mod.ts";
import type { LogFile } from "./log-file.ts";

/** Several records' worth, since neighbours in a log differ in little but their ids and times. */
export const MARK_BYTES = 4096;

/**
 * How far a log has been read. Names and inodes are used again, so it holds for whichever file has the same bytes at its
 * start and before `offset`. Reading a record twice does no harm, and any doubt is settled that way.
 */
export interface Bookmark extends LinePlace {
  readonly offset: number;
  /** Hashes, as the bytes may hold secrets. */
  readonly head: string;
  readonly before: string;
}

export function markOf(bytes: Buffer | string): string {
  return createHash("sha256").update(bytes).digest("base64url").slice(0, 16);
}

export const BEGINNING: Bookmark = { ...FIRST_LINE, offset: 0, head: markOf(""), before: markOf("") };

/** `head` is the file's first `MARK_BYTES`. */
export async function holdsIn({ offset, ...marks }: Bookmark, file: LogFile, head: Buffer): Promise<boolean> {
  const length = Math.min(offset, MARK_BYTES);
  if (markOf(head.subarray(0, length)) !== marks.head) return false;
  return markOf(await file.read(offset - length, length)) === marks.before;
}
