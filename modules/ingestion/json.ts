import { storable } from "../rows/mod.ts";

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A number that a double cannot hold, kept as its digits. It is written back as a number. */
export interface Digits {
  readonly rawJSON: string;
}

export function isDigits(value: unknown): value is Digits {
  return JSON.isRawJSON(value);
}

/** As `JSON.parse`, but long numbers become `Digits`, and texts storable. Several times slower, so used only where it matters. */
export function parseCarefully(text: string): unknown {
  return JSON.parse(text, (_key, value: unknown, context?: { source?: string }) => {
    if (typeof value === "string") return storable(value);
    return typeof value === "number" && context?.source && /.{16}|e/i.test(context.source)
      ? JSON.rawJSON(context.source)
      : value;
  });
}

export function mayHoldUnstorable(text: string): boolean {
  return text.includes("\ufeff") || (text.includes("\\") && /\\u(d[89a-f]|feff)/i.test(text));
}

export function mayHoldLongNumber(text: string): boolean {
  return /[:,[]\s*-?[\d.]{15}/.test(text);
}

const STRING_OR_SPACE = /"[^"\\]*(?:\\.[^"\\]*)*"|\s+/g;
const PUNCTUATION = new Set([..."{}[]:,"].map((char) => char.charCodeAt(0)));

/** The same valid JSON with no space between tokens and no needless escapes, so that equal content is equal text. */
export function compact(text: string): string {
  if (isCompact(text)) return text;
  return text.replace(STRING_OR_SPACE, (token) => {
    if (token[0] !== '"') return "";
    return token.includes("\\") ? JSON.stringify(JSON.parse(token)) : token;
  });
}

/** Space between tokens always touches punctuation, and most space in strings does not. */
function isCompact(text: string): boolean {
  if (text.includes("\\") || text.includes("\n") || text.includes("\t") || text.includes("\r")) return false;
  for (let at = text.indexOf(" "); at !== -1; at = text.indexOf(" ", at + 1)) {
    if (PUNCTUATION.has(text.charCodeAt(at - 1)) || PUNCTUATION.has(text.charCodeAt(at + 1))) return false;
  }
  return true;
}

export function nestsDeeperThan(depthMax: number, text: string): boolean {
  if (text.length <= 2 * depthMax || countOf("{", text) + countOf("[", text) <= depthMax) return false;
  let depth = 0;
  let inString = false;
  for (let at = 0; at < text.length && depth <= depthMax; at++) {
    const char = text[at];
    if (char === '"') inString = !inString;
    else if (inString) at += char === "\\" ? 1 : 0;
    else if (char === "{" || char === "[") depth++;
    else if (char === "}" || char === "]") depth--;
  }
  return depth > depthMax;
}

function countOf(char: string, text: string): number {
  let count = 0;
  for (let at = text.indexOf(char); at !== -1; at = text.indexOf(char, at + 1)) count++;
  return count;
}

/** A value as an error message shows it. */
export function show(value: unknown): string {
  if (Array.isArray(value)) return "an array";
  if (isObject(value) && !isDigits(value)) return "an object";
  const text = JSON.stringify(value) ?? "nothing";
  return text.length > 60 ? `${text.slice(0, 60).toWellFormed()}…` : text;
}
