// Chooses each column's name and type.
import anyAscii from "any-ascii";
import { ROW_KEY_FIELD } from "../model/mod.ts";
import { columnName, decimalOf, isTime, isTimeName, SCALE_MAX, sourceName } from "../routing/mod.ts";
import type { Field } from "./survey.ts";
import type { Trial } from "./trial.ts";

export interface DraftColumn {
  name: string;
  readonly from: string;
  type: string;
  readonly field: Field;
}

/** A column worked out from one that no type reads as its user would want. */
export interface Derived {
  readonly name: string;
  readonly of: DraftColumn;
  readonly type: string;
  /** The other column's value is multiplied by this. */
  readonly factor: number;
}

/** `1,234` may be read as a thousand and more, or as one with three places. */
const AMBIGUOUS_SCALE = 3;
/** Leaves a sum room to grow a hundredfold within the digits that a double holds. */
const SUM_DIGITS = 13;
/** Times by their names, which Chinese ones have in pinyin. */
const BEGINNING = /creat|order|invoice|purchas|^date$|^time|chuang_jian|xia_dan/;
const LATER = /updat|modif|ship|deliver|due|expir|(^|_)end|geng_xin|fa_huo/;

/** Gives out plain names, each once. Other scripts are spelled in Latin letters: 金额 is `jin_e`. */
export function namer(reserved: readonly string[], kind: string): (wanted: string) => string {
  const taken = new Set(reserved);
  return (wanted) => {
    const name = columnName(
      anyAscii(wanted.replaceAll(/\p{sc=Han}/gu, " $& ")),
      taken.size - reserved.length + 1,
      (plain) => taken.has(plain),
      kind,
    );
    taken.add(name);
    return name;
  };
}

/** Null if a column can read it. */
export function whyUnreadable({ name, path, inList }: Field): string | null {
  if (inList) return "it is in a list";
  const isAmbiguous = path.length > 1 && path.some((step) => step.includes("."));
  const isUsable = sourceName.safeParse(name).success && name !== ROW_KEY_FIELD && !isAmbiguous;
  return isUsable ? null : "its name cannot be used";
}

/** The time that most rows have. Of those, the one when the row came about, or else the first. */
export function likelyTime<C extends Pick<DraftColumn, "name" | "type" | "field">>(
  columns: readonly C[],
): C | undefined {
  const rank = ({ name, field }: C): number =>
    field.values + (BEGINNING.test(name) ? 0.5 : 0) - (LATER.test(name) ? 0.5 : 0);
  return columns.filter(({ type }) => isTime(type) || type === "date").sort((a, b) => rank(b) - rank(a))[0];
}

/** Widens types until every value fits, and gives the columns that are left. `note` hears of each that was lost to text. */
export async function fitted(
  drafted: readonly DraftColumn[],
  trial: Trial,
  note: (text: string) => void,
): Promise<readonly DraftColumn[]> {
  const misfits = await trial.misfits(drafted);
  if (misfits.size === 0) return drafted;
  const columns = drafted.filter((column) => {
    const reason = misfits.get(column);
    if (reason === undefined) return true;
    if (column.type === "text") {
      note(`${column.from} is left out: ${reason}`);
      return false;
    }
    column.type = /^(integer|money)$/.test(column.type) ? decimalOf(AMBIGUOUS_SCALE) : "text";
    if (column.type === "text") note(`${column.name} is text: ${reason}`);
    return true;
  });
  return fitted(columns, trial, note);
}

/** Workbooks count days from 1900 or from 1904, and a CSV does not say which. */
export function isDayCount({ from, field: { sizes, values } }: DraftColumn): boolean {
  return isTimeName(from) && values > 0 && sizes.least >= 20_000 && sizes.greatest < 70_000;
}

/** A number with more digits than a decimal holds is kept as text, and summed rounded. Epoch seconds become a time. */
export function derivedFrom(of: DraftColumn, nameOf: (wanted: string) => string): Derived[] {
  const { sizes, profile } = of.field;
  if (of.type === "integer" && isTimeName(of.from) && sizes.least >= 1e9 && sizes.greatest < 1e10)
    return [{ name: nameOf(`${of.name}_time`), of, type: "time", factor: 1000 }];
  const scale = Math.min(SCALE_MAX, SUM_DIGITS - Math.ceil(Math.log10(sizes.total)));
  if (of.type !== "text" || !profile.hasFractions || !(scale >= 2)) return [];
  return [{ name: nameOf(`${of.name}_rounded`), of, type: decimalOf(scale), factor: 10 ** scale }];
}
