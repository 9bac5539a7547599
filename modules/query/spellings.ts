// The ways in which a text may spell a word, in the syntax that JavaScript's, RE2's and Lucene's expressions share.

/** Of the scripts that put spaces between words: Latin, Greek and Cyrillic. */
export const LETTERS = "A-Za-zÀ-ÖØ-öø-ɏΆΈ-ԯḀ-ỿＡ-Ｚａ-ｚ";
const DIGITS = "0-9０-９";
const ACCENTS = "\u0300-\u036f";
/** What may stand between the parts of `iphone12`. */
const GAP = "[ \u00a0\u3000_\\-]?";
const BASIC_PLANE = 0x10000;

const LETTER = new RegExp(`[${LETTERS}]`, "u");
const DIGIT = new RegExp(`[${DIGITS}]`, "u");
const ACCENT = new RegExp(`[${ACCENTS}]`, "gu");
const ACCENTED = new RegExp(`(?<=[a-z])[${ACCENTS}]+`, "gu");

/** The characters that would make a longer word or number of this one. */
const kinOf = (character = ""): string =>
  DIGIT.test(character) ? DIGITS : LETTER.test(character) ? LETTERS + ACCENTS : "";

/**
 * Without case, width or accent. Signs such as ™, ² and º stay as they are: one that could both spell a word
 * and end it would double the states of Lucene's automaton at each letter.
 */
function foldOne(character: string): string {
  const plain = character.normalize("NFKD").toLowerCase().replace(ACCENTED, "").normalize("NFC");
  return plain.length === 1 && kinOf(plain) === kinOf(character) ? plain.replace("ς", "σ") : character;
}

export const fold = (text: string): string => Array.from(text, foldOne).join("").replace(ACCENT, "");

let variants: Map<string, string[]> | undefined;

function variantsOf(plain: string): string {
  variants ??= Map.groupBy(
    Array.from({ length: BASIC_PLANE }, (_, point) => String.fromCharCode(point)).filter(
      (character) =>
        /\p{Changes_When_NFKC_Casefolded}|\p{sc=Latin}/u.test(character) && foldOne(character) !== character,
    ),
    foldOne,
  );
  return plain + (variants.get(plain)?.join("") ?? "");
}

export interface Spelling {
  readonly pattern: string;
  /** The contents of a class: the characters that must not come just before, if any. */
  readonly notAfter: string;
  readonly notBefore: string;
}

/** Of a word from `wordGroups`, which has no character that is special within a class. */
export function spellingOf(word: string): Spelling {
  const characters = [...word];
  const classes = characters.map((character, at) => {
    const [kin, earlier] = [kinOf(character), kinOf(characters[at - 1])];
    const gap = kin && earlier && kin !== earlier ? GAP : "";
    return `${gap}[${variantsOf(character)}]${LETTER.test(character) ? `[${ACCENTS}]*` : ""}`;
  });
  return { pattern: classes.join(""), notAfter: kinOf(characters[0]), notBefore: kinOf(characters.at(-1)) };
}

/** Finds the word itself, with nothing around it. */
export function wordFinder(word: string): RegExp {
  const { pattern, notAfter, notBefore } = spellingOf(word);
  return new RegExp(`(?<![${notAfter}])${pattern}(?![${notBefore}])`, "gu");
}
