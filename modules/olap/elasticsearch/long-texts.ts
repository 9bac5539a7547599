// Lucene takes no term over 32,766 bytes. A longer text is indexed as its head and a digest, which groups and tests
// for equality as the text would, and sorts as it would against any text that is not long. The whole is kept beside it.
import { createHash } from "node:crypto";

/** In UTF-16 units, each of which takes at most three bytes. */
export const TEXT_LENGTH_MAX = 8000;

/** The object in a document's source that has its long texts, by column. */
export const WHOLE_TEXTS = "_whole";

export const digest = (text: string): string => createHash("sha256").update(text).digest("base64url");

/** True of a long text, and of its shortened form. */
export const isLong = (value: unknown): value is string =>
  typeof value === "string" && value.length > TEXT_LENGTH_MAX;

export function shortened(text: string): string {
  if (!isLong(text)) return text;
  const cutsPair = (text.codePointAt(TEXT_LENGTH_MAX - 1) ?? 0) > 0xffff;
  return text.slice(0, TEXT_LENGTH_MAX + Number(cutsPair)) + digest(text);
}
