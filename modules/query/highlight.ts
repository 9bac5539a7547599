import { wordFinder } from "./spellings.ts";
import { wordGroups } from "./words.ts";

const ENTITIES: Record<string, string> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&quot;",
  "'": "&#39;",
};

/** Gives texts as HTML whose only tags are an `<em>` around each stretch that the search finds. */
export function highlighter(search: string): (text: string) => string {
  const finders = wordGroups(search).flat().map(wordFinder);
  return (text) => {
    const found = new Uint8Array(text.length);
    for (const finder of finders)
      for (const { index, 0: word } of text.matchAll(finder)) found.fill(1, index, index + word.length);
    return text.replace(/./gs, (unit, at: number) => {
      const [opens, closes] = [found[at] && !found[at - 1], found[at] && !found[at + 1]];
      return `${opens ? "<em>" : ""}${ENTITIES[unit] ?? unit}${closes ? "</em>" : ""}`;
    });
  };
}
