import type { Buffer } from "node:buffer";
import { RECORD_BYTES_MAX } from "../limits.ts";

const NEWLINE = 10;
const SPACE = 32;

/** Some whole lines of JSON Lines, not yet cut apart. */
export interface Lines {
  readonly firstLine: number;
  readonly bytes: Buffer;
}

/** Where a reader of lines stands. */
export interface LinePlace {
  readonly line: number;
  /** Within a line that was too long, and has been reported. */
  readonly skipping: boolean;
}

export const FIRST_LINE: LinePlace = { line: 1, skipping: false };

/**
 * The whole lines at the start of `bytes`, and how many bytes that uses up. An unfinished line waits for more, unless
 * `isLast` or it is already too long to be a record: then its start is given, and the rest of it is passed over.
 */
export function wholeLines(
  bytes: Buffer,
  { line, skipping }: LinePlace,
  isLast: boolean,
): { lines: Lines; used: number; place: LinePlace } {
  let start = 0;
  let end = isLast ? bytes.length : bytes.lastIndexOf(NEWLINE) + 1;
  if (skipping) {
    const newline = bytes.indexOf(NEWLINE);
    [start, end, skipping] = newline === -1 ? [bytes.length, bytes.length, true] : [newline, end, false];
  } else if (end === 0 && bytes.length > RECORD_BYTES_MAX) {
    // A writer that goes on at its old offset after a truncation leaves zeros before its next line.
    while ((bytes[start] ?? Infinity) <= SPACE) start++;
    [end, skipping] = start > 0 ? [start, false] : [bytes.length, true];
  }
  const whole = bytes.subarray(start, end);
  return {
    lines: { firstLine: line, bytes: whole },
    used: end,
    place: { line: line + newlinesIn(whole), skipping },
  };
}

function newlinesIn(bytes: Buffer): number {
  let count = 0;
  for (let at = bytes.indexOf(NEWLINE); at !== -1; at = bytes.indexOf(NEWLINE, at + 1)) count++;
  return count;
}
