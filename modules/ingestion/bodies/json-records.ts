import { type Buffer, isUtf8 } from "node:buffer";
import { RECORD_BYTES_MAX } from "../limits.ts";
import type { RawRecord } from "../record.ts";

const byte = (char: string): number => char.charCodeAt(0);
const [NEWLINE, QUOTE, BACKSLASH, COMMA] = [byte("\n"), byte('"'), byte("\\"), byte(",")];
const [OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY] = [byte("{"), byte("}"), byte("["), byte("]")];
const [SPACE, TAB] = [byte(" "), byte("\t")];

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
  if (body[start] !== OPEN_ARRAY)
    return !oneLine && spansLines(body, firstLine) ? values(body, cut) : lines(body, cut);
  // Any other array is a stray first line of JSON Lines.
  return oneLine || /^\[\s*(\{|$)/.test(firstLine.toString("latin1", 0, 200))
    ? values(body, cut)
    : lines(body, cut);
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
  let indent = 0;
  const broken = !endOfValue(body, skipSpace(body, 0), -1).closed;
  for (let start = 0; start < body.length; start++) {
    const first = body[start] ?? 0;
    if (first === NEWLINE) [line, indent] = [line + 1, indentAt(body, start + 1)];
    if (first <= SPACE || first === COMMA) continue;
    if (first === (inArray ? CLOSE_ARRAY : OPEN_ARRAY)) {
      inArray = !inArray;
      continue;
    }
    const { end, newlines } = endOfValue(body, start, broken || (!inArray && line > 1) ? indent : -1);
    yield cut(line, start, end);
    line += newlines;
    start = end - 1;
  }
}

/** A value that lacks a bracket ends where a line opens an object no deeper than `indent`. */
function endOfValue(
  body: Buffer,
  start: number,
  indent: number,
): { end: number; newlines: number; closed: boolean } {
  let depth = 0;
  let newlines = 0;
  let inString = false;
  for (let at = start; at < body.length; at++) {
    const char = body[at];
    if (char === NEWLINE) {
      const nextIndent = indentAt(body, at + 1);
      if (nextIndent <= indent && body[at + 1 + nextIndent] === OPEN_OBJECT)
        return { end: at, newlines, closed: false };
      newlines++;
      // No JSON string spans lines, so a stray quote spoils only its own.
      inString = false;
    } else if (char === QUOTE) inString = !inString;
    else if (inString) at += char === BACKSLASH ? 1 : 0;
    else if (char === OPEN_OBJECT || char === OPEN_ARRAY) depth++;
    else if (depth === 0 && at > start && (char === COMMA || char === CLOSE_ARRAY))
      return { end: at, newlines, closed: true };
    else if ((char === CLOSE_OBJECT || char === CLOSE_ARRAY) && --depth <= 0)
      return { end: at + 1, newlines, closed: true };
  }
  return { end: body.length, newlines, closed: false };
}

function indentAt(body: Buffer, lineStart: number): number {
  let at = lineStart;
  while (body[at] === SPACE || body[at] === TAB) at++;
  return at - lineStart;
}

function skipSpace(body: Buffer, from: number): number {
  let at = from;
  while ((body[at] ?? Infinity) <= SPACE) at++;
  return at;
}
