// What `match` searches for. Only the search is cut into words, and each is then sought in the text itself, so no
// sink needs a segmenter, and it does not matter where one would have cut the text.
import { fold, LETTERS } from "./spellings.ts";

const CHINESE = "\\p{sc=Han}+";
/** Such as `iphone12` or `6.1`. */
const SPACED = `(?:[0-9]\\.(?=[0-9])|[0-9${LETTERS}])+`;
const OTHER = `(?:(?![\\p{sc=Han}0-9${LETTERS}])[\\p{L}\\p{N}]\\p{M}*)+`;
const TOKENS = new RegExp(`${CHINESE}|${SPACED}|${OTHER}`, "gu");
const segmenter = new Intl.Segmenter("zh", { granularity: "word" });

/** A text matches if it has a word of each group. */
export function wordGroups(search: string): string[][] {
  const groups = (fold(search).match(TOKENS) ?? []).flatMap((token) =>
    /^\p{sc=Han}/u.test(token) ? chineseGroups(token) : [[token]],
  );
  const required = new Set(groups.flatMap((group) => (group.length === 1 ? group : [])));
  const choices = groups.filter((group) => !group.some((word) => required.has(word)));
  return [...Array.from(required, (word) => [word]), ...choices];
}

/** Unless it is a word on its own, a character must be found with one of its neighbours, wherever the words part. */
function chineseGroups(run: string): string[][] {
  const characters = [...run];
  const alone = lonePlaces(run);
  return characters.map((character, at) => {
    if (alone.has(at)) return [character];
    const pairs = [at - 1, at].filter((first) => first >= 0 && first + 1 < characters.length);
    return pairs.map((first) => characters.slice(first, first + 2).join(""));
  });
}

/** The dictionary knows few brands, and cuts them into characters. So those pair up, and only an odd one is a word. */
function lonePlaces(run: string): Set<number> {
  const places = new Set<number>();
  let at = 0;
  for (const { segment } of segmenter.segment(run)) {
    const { length } = [...segment];
    if (length === 1 && !places.delete(at - 1)) places.add(at);
    at += length;
  }
  return places;
}
