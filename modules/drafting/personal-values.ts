// What a field's values show of being personal, whatever its name.

const EMAIL = /[\p{L}\d]@[\p{L}\d-]{1,63}(\.[\p{L}\d-]{1,63}){0,4}\.(?!png|jpe?g|webp|gif)\p{L}{2}/u;
const PHONE_AMONG_WORDS =
  /[\p{sc=Han}:： ](1[3-9]\d{9}|\+\d[\d -]{8,16}\d|\(?\d{3}\)?[ -]\d{3}-\d{4})(?![\w-])/u;

/** A column is of one of these if most of its values are. */
const SHAPES = {
  "phone numbers":
    /^(\+\d[\d ().-]{7,18}\d|\(\d{1,4}\)[\d .-]{6,12}\d|(1[ .-])?\d{3}[ .-]\d{3,4}[ .-]\d{4}|0\d{2,4}[ -]\d{3,4} ?\d{3,4})$/,
  "mobile numbers": /^(86)?1[3-9]\d{9}$/,
  "identity numbers": /^([1-8]\d{5}(19|20)\d\d[01]\d[0-3]\d{4}[\dx]|\d{3}-\d\d-\d{4})$/i,
  "bank accounts": { test: isIban },
  "card numbers": { test: isCardNumber },
  "IP addresses": /^(\d{1,3}(\.\d{1,3}){3}|[\da-f]{4}(:[\da-f]{0,4}){3,7})$/i,
  "people's names": /^(\p{Lu}[\p{L}'.-]*,?( \p{L}[\p{L}'.-]*){1,3}|\p{sc=Han}{2,3})$/u,
};
export type Shape = keyof typeof SHAPES;
const SHAPE_TESTS = Object.entries(SHAPES) as [Shape, Pick<RegExp, "test">][];
const SHAPE_LENGTH_MAX = 45;
/** Past this many values, the share of each shape is known well enough. */
const SHAPES_SAMPLED = 10_000;

export class PersonalValues {
  /** Found in any one value, free text too. */
  mentioned: "an email address" | "a phone number" | undefined;
  #sampled = 0;
  readonly #counts = new Map<Shape, number>();

  get shapes(): Shape[] {
    return [...this.#counts].flatMap(([shape, count]) => (count >= this.#sampled / 2 ? shape : []));
  }

  add(text: string): void {
    if (text.includes("@") && EMAIL.test(text)) this.mentioned ??= "an email address";
    if (PHONE_AMONG_WORDS.test(text)) this.mentioned ??= "a phone number";
    if (this.#sampled === SHAPES_SAMPLED) return;
    this.#sampled++;
    for (const [shape, pattern] of text.length > SHAPE_LENGTH_MAX ? [] : SHAPE_TESTS)
      if (pattern.test(text)) this.#counts.set(shape, (this.#counts.get(shape) ?? 0) + 1);
  }
}

/** By Luhn's check digit. */
function isCardNumber(text: string): boolean {
  if (!/^[3-6]\d{3}([ -]?\d){11,15}$/.test(text)) return false;
  const digits = [...text.replaceAll(/\D/g, "")].map(Number).reverse();
  return digits.reduce((sum, digit, at) => sum + (at % 2 ? (2 * digit) % 9 || digit : digit), 0) % 10 === 0;
}

/** By its check digits, since an order's number may have the same form. */
function isIban(text: string): boolean {
  const [, head, account] = /^([A-Z]{2}\d\d)([A-Z\d]{11,30})$/.exec(text.replaceAll(" ", "")) ?? [];
  if (!head) return false;
  return (
    BigInt(`${account}${head}`.replaceAll(/[A-Z]/g, (letter) => `${Number.parseInt(letter, 36)}`)) % 97n ===
    1n
  );
}
