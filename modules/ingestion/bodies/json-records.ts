import { Buffer, isUtf8 } from "node:buffer";
import { RECORD_BYTES_MAX } from "../limits.ts";
import type { RawRecord } from "../record.ts";
import { withoutBom } from "./body.ts";
import { FIRST_LINE, type Lines, wholeLines } from "./json-lines.ts";
import { JsonValues, LOOKAHEAD_BYTES, parses } from "./json-values.ts";
import type { Chunks } from "./text.ts";

const [NEWLINE, SPACE, OPEN_ARRAY] = [10, 32, 91];

/** How much of a record that is too long goes to the dead letters. */
const EXCERPT_BYTES = 64 * 1024;

/** Some records of a file. JSON Lines stay uncut for as long as they can. */
export type Part = Lines | RawRecord[];

/**
 * Cuts JSON Lines, a JSON array or indented objects into records. Each is parsed on its own later,
 * so a broken one costs no neighbour.
 */
export function jsonRecords(body: Buffer): Iterable<RawRecord> {
  return isJsonLines(body) ? lines(body, cutter(body)) : values(body, new JsonValues(), true);
}

/** The same for input of any size, of which only a few records' worth is held. */
export async function* jsonParts(chunks: Chunks): AsyncGenerator<Part> {
  const finder = new JsonValues();
  let byLine: boolean | undefined;
  let place = FIRST_LINE;
  let held: Buffer[] = [];
  let heldBytes = 0;
  const take = (isLast: boolean): Part => {
    const bytes = byLine === undefined ? withoutBom(Buffer.concat(held)) : Buffer.concat(held);
    byLine ??= isJsonLines(bytes);
    const whole = byLine ? wholeLines(bytes, place, isLast) : null;
    const part = whole?.lines ?? [...values(bytes, finder, isLast)];
    const rest = bytes.subarray(whole?.used ?? finder.used);
    [place, held, heldBytes] = [whole?.place ?? place, [rest], rest.length];
    return part;
  };
  for await (const chunk of chunks) {
    held.push(chunk);
    heldBytes += chunk.length;
    if (heldBytes >= 2 * LOOKAHEAD_BYTES) yield take(false);
  }
  yield take(true);
}

export function recordsIn(part: Part): Iterable<RawRecord> {
  return Array.isArray(part) ? part : lines(part.bytes, cutter(part.bytes), part.firstLine);
}

function isJsonLines(body: Buffer): boolean {
  const start = skipSpace(body, 0);
  const firstLineEnd = body.indexOf(NEWLINE, start);
  const oneLine = firstLineEnd === -1 || skipSpace(body, firstLineEnd) === body.length;
  const firstLine = body.subarray(start, oneLine ? body.length : firstLineEnd);
  // Any other array is a stray first line of JSON Lines.
  if (body[start] === OPEN_ARRAY)
    return !oneLine && !/^\[\s*(\{|$)/.test(firstLine.toString("latin1", 0, 200));
  if (oneLine) return !firstLine.includes("}\r{");
  return !/^\s*\{\s*\n\s*"/.test(body.toString("latin1", 0, 200)) && (parses(firstLine) || !parses(body));
}

type Cut = (line: number, start: number, end: number) => RawRecord;

function cutter(body: Buffer): Cut {
  const allUtf8 = isUtf8(body);
  return (line, start, end) => {
    if (end - start > RECORD_BYTES_MAX) {
      const problem = `it is too long: the limit is ${RECORD_BYTES_MAX} bytes`;
      return { line, text: body.toString("utf8", start, start + EXCERPT_BYTES), problem };
    }
    const text = body.toString("utf8", start, end).trim();
    return allUtf8 || isUtf8(body.subarray(start, end))
      ? { line, text }
      : { line, text, problem: "it is not UTF-8" };
  };
}

function* lines(body: Buffer, cut: Cut, firstLine = 1): Generator<RawRecord> {
  for (let start = 0, line = firstLine; start < body.length; start++) {
    const first = body[start] ?? 0;
    if (first === NEWLINE) line++;
    if (first <= SPACE) continue;
    const newline = body.indexOf(NEWLINE, start);
    const end = newline === -1 ? body.length : newline;
    yield cut(line++, start, end);
    start = end;
  }
}

function* values(body: Buffer, finder: JsonValues, isLast: boolean): Generator<RawRecord> {
  const cut = cutter(body);
  for (const [line, start, end] of finder.find(body, isLast)) yield cut(line, start, end);
}

function skipSpace(body: Buffer, from: number): number {
  let at = from;
  while ((body[at] ?? Infinity) <= SPACE) at++;
  return at;
}
