// Chooses each column's name and type.
import anyAscii from "any-ascii";
import { ROW_KEY_FIELD } from "../model/mod.ts";
import {
  columnName,
  decimalOf,
  isMoneyName,
  isTime,
  isTimeName,
  SCALE_MAX,
  sourceName,
} from "../routing/mod.ts";
import type { Field } from "./survey.ts";
import type { Misfit, Trial } from "./trial.ts";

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
const STRAYS_SHARE_MAX = 0.1;
/** Besides the names of money. */
const AMOUNT =
  /(^|_)(qty|qte|quantit(y|e|a)|cantidad|units|sales|anzahl|montant|prix|importe|shu_liang|xiao_liang)(_|$)|menge|betrag|preis|umsatz/;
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

const isAmount = ({ name, from }: DraftColumn): boolean => isMoneyName(from) || AMOUNT.test(name);

/** Named like a time or an amount, but spelled in a way that no reader knows. */
export function isUnread(column: DraftColumn): boolean {
  const { from, type, field } = column;
  return type === "text" && field.unread !== undefined && (isTimeName(from) || isAmount(column));
}

/**
 * How many values may fail to fit a column before it turns to text. The table's time and its amounts are worth a few
 * rows, which an import rejects by their lines. Any other column is not: a size may well be 42 or XL.
 */
export function straysAllowed(column: DraftColumn, isPlacing: boolean): number {
  const { type, field } = column;
  const isNumber = /^(integer|money|decimal)/.test(type);
  const share = field.values * STRAYS_SHARE_MAX;
  if ((isPlacing && isTime(type)) || (isNumber && isAmount(column)))
    return field.values > 2 ? Math.ceil(share) : 0;
  return isNumber && field.profile.hasFractions ? Math.floor(share) : 0;
}

/** Widens types until all but a few strays fit, and gives the columns that are left. `note` hears what each stray costs. */
export async function fitted(
  drafted: readonly DraftColumn[],
  trial: Trial,
  straysMax: (column: DraftColumn) => number,
  note: (text: string) => void,
): Promise<readonly DraftColumn[]> {
  const misfits = [...(await trial.misfits(drafted, straysMax))];
  const isNarrow = ([{ type }, { lacksPlaces }]: [DraftColumn, Misfit]): boolean =>
    lacksPlaces && /^(integer|money)$/.test(type);
  const changing = misfits.filter((own) => isNarrow(own) || own[1].count > straysMax(own[0]));
  if (changing.length === 0) {
    for (const [, { count, reason }] of misfits) {
      const [rows, cells] = count === 1 ? ["1 row", "that cell"] : [`${count} rows`, "such cells"];
      note(`An import will reject ${rows}, until you correct or empty ${cells}: ${reason}`);
    }
    return drafted;
  }
  const columns = new Set(drafted);
  for (const [column, misfit] of changing) {
    if (isNarrow([column, misfit])) column.type = decimalOf(AMBIGUOUS_SCALE);
    else if (column.type === "text") {
      columns.delete(column);
      note(`${column.from} is left out: ${misfit.reason}`);
    } else {
      column.type = "text";
      note(`${column.name} is text: ${misfit.reason}`);
    }
  }
  return fitted([...columns], trial, straysMax, note);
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
