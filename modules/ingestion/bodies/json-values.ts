import type { Buffer } from "node:buffer";
import { RECORD_BYTES_MAX } from "../limits.ts";

const byte = (char: string): number => char.charCodeAt(0);
const [NEWLINE, QUOTE, BACKSLASH, COMMA] = [byte("\n"), byte('"'), byte("\\"), byte(",")];
const [OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY] = [byte("{"), byte("}"), byte("["), byte("]")];
const [SPACE, TAB] = [byte(" "), byte("\t")];

/** The end of any value that is not too long is in sight when its start is this far from the end of the bytes. */
export const LOOKAHEAD_BYTES = RECORD_BYTES_MAX + 1024;

/** How far a search for the end of a value has come. */
interface Scan {
  at: number;
  depth: number;
  inString: boolean;
  newlines: number;
  /** Null while the value goes on. A value that lacks a bracket is cut off. */
  ending: "closed" | "cut off" | null;
}

/** Finds the top-level values, or the elements of top-level arrays, in bytes that may come in pieces. */
export class JsonValues {
  #line = 1;
  #indent = 0;
  #inArray = false;
  /** Once a value has lacked a bracket, indentation is trusted over brackets. */
  #broken = false;
  /** Of a value that is too long, and is being passed over. */
  #skipped: Scan | null = null;
  /** How many of the last bytes are done with. The rest must come again. */
  used = 0;

  *find(bytes: Buffer, isLast: boolean): Generator<[line: number, start: number, end: number]> {
    const limit = isLast ? bytes.length : bytes.length - LOOKAHEAD_BYTES;
    let at = 0;
    while (at < limit) {
      const first = bytes[at] ?? 0;
      if (this.#skipped) {
        at = this.#pass(
          scan(bytes, { ...this.#skipped, at, newlines: 0 }, limit, this.#broken ? this.#indent : -1),
        );
      } else if (first <= SPACE || first === COMMA) {
        at++;
        if (first === NEWLINE) [this.#line, this.#indent] = [this.#line + 1, indentAt(bytes, at)];
      } else if (first === (this.#inArray ? CLOSE_ARRAY : OPEN_ARRAY)) {
        [this.#inArray, at] = [!this.#inArray, at + 1];
      } else {
        const found = this.#endOfValue(bytes, at);
        yield [this.#line, at, found.at];
        at = this.#pass(found);
      }
    }
    this.used = at;
  }

  #pass(found: Scan): number {
    this.#line += found.newlines;
    this.#skipped = found.ending ? null : found;
    return found.at;
  }

  #endOfValue(bytes: Buffer, start: number): Scan {
    const limit = Math.min(bytes.length, start + RECORD_BYTES_MAX + 1);
    const from = (indent: number): Scan => {
      const found = scan(
        bytes,
        { at: start, depth: 0, inString: false, newlines: 0, ending: null },
        limit,
        indent,
      );
      return { ...found, at: Math.max(found.at, start + 1) };
    };
    const byIndent = from(this.#indent);
    if (byIndent.ending !== "cut off" || this.#broken) return byIndent;
    // Valid JSON may open an inner object at the start of a line too.
    const byBrackets = from(-1);
    this.#broken = !parses(bytes.subarray(start, byBrackets.at));
    return this.#broken ? byIndent : byBrackets;
  }
}

/** A value is cut off where a line opens an object no deeper than `indent`. */
function scan(bytes: Buffer, from: Scan, limit: number, indent: number): Scan {
  let { at, depth, inString, newlines } = from;
  const stop = (end: number, ending: Scan["ending"]): Scan => ({
    at: end,
    depth,
    inString,
    newlines,
    ending,
  });
  for (; at < limit; at++) {
    const char = bytes[at];
    if (char === NEWLINE) {
      const nextIndent = indentAt(bytes, at + 1);
      if (nextIndent <= indent && bytes[at + 1 + nextIndent] === OPEN_OBJECT) return stop(at, "cut off");
      newlines++;
      // No JSON string spans lines, so a stray quote spoils only its own.
      inString = false;
    } else if (char === QUOTE) inString = !inString;
    else if (inString) at += char === BACKSLASH && bytes[at + 1] !== NEWLINE ? 1 : 0;
    else if (char === OPEN_OBJECT || char === OPEN_ARRAY) depth++;
    else if (depth === 0 && (char === COMMA || char === CLOSE_ARRAY)) return stop(at, "closed");
    else if ((char === CLOSE_OBJECT || char === CLOSE_ARRAY) && --depth <= 0) return stop(at + 1, "closed");
  }
  return stop(at, null);
}

function indentAt(bytes: Buffer, lineStart: number): number {
  let at = lineStart;
  while (bytes[at] === SPACE || bytes[at] === TAB) at++;
  return at - lineStart;
}

export function parses(bytes: Buffer): boolean {
  try {
    return bytes.length <= RECORD_BYTES_MAX && JSON.parse(bytes.toString()) !== undefined;
  } catch {
    return false;
  }
}
