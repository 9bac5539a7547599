// The server's own `case_insensitive` knows only ASCII, and a lower-cased copy of each text would slow every write.
import type { TextMatch } from "../../../query/mod.ts";

const LAST_CASED_CODE_POINT = 0x1ffff;

/** One character for one, as SQL's `lower` does: İ becomes i, and Σ is σ wherever it stands. */
const lowerOne = (character: string): string =>
  String.fromCodePoint(character.toLowerCase().codePointAt(0) as number);

const lower = (text: string): string => text.replace(/\p{Changes_When_Lowercased}/gu, lowerOne);

let capitals: Map<string, string[]> | undefined;

function capitalsOf(small: string): readonly string[] {
  capitals ??= Map.groupBy(
    Array.from({ length: LAST_CASED_CODE_POINT }, (_, point) => String.fromCodePoint(point)).filter(
      (character) => character.toLowerCase() !== character,
    ),
    lowerOne,
  );
  return capitals.get(small) ?? [];
}

export function matcher(test: TextMatch, text: string): (value: string) => boolean {
  const sought = lower(text);
  return (value) => lower(value)[test === "contains" ? "includes" : test](sought);
}

/** The same test as a Lucene regular expression, in which no character of the text has a special meaning. */
export function pattern(test: TextMatch, text: string): string {
  const classes = Array.from(lower(text), (small) => {
    const escaped = /[!-/:-@[-`{-~]/.test(small) ? `\\${small}` : small;
    return `[${escaped}${capitalsOf(small).join("")}]`;
  });
  return `${test === "startsWith" ? "" : ".*"}${classes.join("")}${test === "endsWith" ? "" : ".*"}`;
}
