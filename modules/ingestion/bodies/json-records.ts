import { type Buffer, isUtf8 } from "node:buffer";
import { RECORD_BYTES_MAX } from "../limits.ts";
import type { RawRecord } from "../record.ts";

const byte = (char: string): number => char.charCodeAt(0);
const [NEWLINE, QUOTE, BACKSLASH, COMMA] = [byte("\n"), byte('"'), byte("\\"), byte(",")];
const [OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY] = [byte("{"), byte("}"), byte("["), byte("]")];
const SPACE = byte(" ");

/** How much of a record that is too long goes to the dead letters. */
const EXCERPT_BYTES = 64 * 1024;

/**
 * Cuts JSON Lines, a JSON array or indented objects into records. Each is parsed on its own later,
 * so a broken one costs no neighbour.
 */
export function jsonRecords(body: Buffer): Iterable<RawRecord> {
  const cut = cutter(body);
  const start = skipSpace(body, 0);
  const firstLineEnd = body.indexOf(NEWLINE, start);
  const oneLine = firstLineEnd === -1 || skipSpace(body, firstLineEnd) === body.length;
  const firstLine = body.subarray(start, oneLine ? body.length : firstLineEnd);
  if (body[start] === OPEN_ARRAY) {
    return oneLine || opensArray(firstLine) ? values(body, cut) : lines(body, cut);
  }
  return !oneLine && spansLines(body, firstLine) ? values(body, cut) : lines(body, cut);
}

/** An array that goes on past its first line, rather than a stray first line of JSON Lines. */
function opensArray(firstLine: Buffer): boolean {
  const line = firstLine.toString("latin1").trim();
  return /^\[\s*(\{|$)/.test(line) && !/\}\s*\]$/.test(line);
}

function spansLines(body: Buffer, firstLine: Buffer): boolean {
  const parses = (bytes: Buffer): boolean => {
    try {
      return bytes.length <= RECORD_BYTES_MAX && JSON.parse(bytes.toString()) !== undefined;
    } catch {
      return false;
    }
  };
  return /^\s*\{\s*\n\s*"/.test(body.toString("latin1", 0, 200)) || (!parses(firstLine) && parses(body));
}

type Cut = (line: number, start: number, end: number) => RawRecord;

function cutter(body: Buffer): Cut {
  const allUtf8 = isUtf8(body);
  return (line, start, end) => {
    if (end - start > RECORD_BYTES_MAX) {
      const problem = `it has ${end - start} bytes, and the limit is ${RECORD_BYTES_MAX}`;
      return { line, text: body.toString("utf8", start, start + EXCERPT_BYTES), problem };
    }
    const text = body.toString("utf8", start, end).trim();
    return allUtf8 || isUtf8(body.subarray(start, end))
      ? { line, text }
      : { line, text, problem: "it is not UTF-8" };
  };
}

function* lines(body: Buffer, cut: Cut): Generator<RawRecord> {
  for (let start = 0, line = 1; start < body.length; start++) {
    const first = body[start] ?? 0;
    if (first === NEWLINE) line++;
    if (first <= SPACE) continue;
    const newline = body.indexOf(NEWLINE, start);
    const end = newline === -1 ? body.length : newline;
    yield cut(line++, start, end);
    start = end;
  }
}

/** The top-level values, or the elements of top-level arrays. */
function* values(body: Buffer, cut: Cut): Generator<RawRecord> {
  let line = 1;
  let inArray = false;
  for (let start = 0; start < body.length; start++) {
    const first = body[start] ?? 0;
    if (first === NEWLINE) line++;
    if (first <= SPACE || first === COMMA) continue;
    if (first === (inArray ? CLOSE_ARRAY : OPEN_ARRAY)) {
      inArray = !inArray;
      continue;
    }
    const { end, newlines } = endOfValue(body, start);
    yield cut(line, start, end);
    line += newlines;
    start = end - 1;
  }
}

function endOfValue(body: Buffer, start: number): { end: number; newlines: number } {
  let depth = 0;
  let newlines = 0;
  let inString = false;
  for (let at = start; at < body.length; at++) {
    const char = body[at];
    if (char === NEWLINE) {
      newlines++;
      // No JSON string spans lines, so a stray quote spoils only its own.
      inString = false;
    } else if (char === QUOTE) inString = !inString;
    else if (inString) at += char === BACKSLASH ? 1 : 0;
    else if (char === OPEN_OBJECT || char === OPEN_ARRAY) depth++;
    else if (depth === 0 && at > start && (char === COMMA || char === CLOSE_ARRAY))
      return { end: at, newlines };
    else if ((char === CLOSE_OBJECT || char === CLOSE_ARRAY) && --depth <= 0)
      return { end: at + 1, newlines };
  }
  return { end: body.length, newlines };
}

function skipSpace(body: Buffer, from: number): number {
  let at = from;
  while ((body[at] ?? Infinity) <= SPACE) at++;
  return at;
}
