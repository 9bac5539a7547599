import type { ColumnType } from "../../model/mod.ts";
import type { Habits } from "./csv-habits.ts";
import type { Header } from "./csv-header.ts";
import type { ReadingOptions } from "./options.ts";

/** From a cell to its value. Throws `BadRecord`. */
export type CellReader = (cell: string) => string | number | null;

const NULL = /^(?:|NULL|null|Null|\\N)$/;
/** These could be real text, or a code, but never a number or a date. */
const NO_VALUE = /^(?:nan|nat|none|#?n\/a|na|n\.a\.|k\.a\.|<na>|[-–—]{1,2}|\/|无)$/i;
export const NO_ID = /^(?:nan|NaN|None|#?N\/A|<NA>)$/;
/** A double holds these exactly enough, and they mean the same in any country. */
const PLAIN_WHOLE = /^-?(?:0|[1-9]\d{0,11})$/;
const SHORT_ID = /^[1-9]\d{0,8}$/;
const PLAIN_NUMBER = /^-?(?:0|[1-9]\d{0,11})(?:\.\d\d?)?$/;
const PLAIN_TIME = /^\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[-+][\d:]+)?)?$/;
const NULL_LENGTH_MAX = 4;

/** Takes off spaces, the quotes of a cell written after a space, and the `="007"` that keeps Excel from reading a number. */
function bare(cell: string): string {
  const text = cell.trim();
  if (!text.endsWith('"') || !/^(?: +|=)"[^"]*(?:""[^"]*)*"\s*$/.test(cell)) return text;
  return text
    .slice(text.indexOf('"') + 1, -1)
    .replaceAll('""', '"')
    .trim();
}

export function cellReader(
  { fields, delimiter }: Header,
  index: number,
  type: ColumnType | undefined,
  habits: Habits,
  options: ReadingOptions,
): CellReader {
  if (type === undefined || type.kind === "text") return carefully(NULL, (text) => text);
  if (type.kind === "id") {
    const read = carefully(NO_ID, plainId);
    // It is the same id, and a number costs a fraction of a new text to parse.
    return (cell) => (SHORT_ID.test(cell) ? Number(cell) : PLAIN_WHOLE.test(cell) ? cell : read(cell));
  }
  // Where commas part the cells, or three places are expected, 1.234 is how a clean file writes a decimal.
  const pointIsUsual = delimiter === "," || (delimiter !== ";" && (type.scale ?? 0) >= 3);
  const usual = (text: string): string | null => (pointIsUsual && !text.includes(",") ? "point" : null);
  const read = carefully(NO_VALUE, habits.reader(index, fields[index] ?? "", type, usual));
  if (type.kind === "time" || type.kind === "date")
    return (cell) => (PLAIN_TIME.test(cell) ? cell : read(cell));
  const plain = options.decimal_mark === "comma" ? PLAIN_WHOLE : PLAIN_NUMBER;
  return (cell) => (plain.test(cell) ? Number(cell) : read(cell));
}

function carefully(noValue: RegExp, plain: (text: string) => string): CellReader {
  return (cell) => {
    const text = bare(cell);
    return text.length <= NULL_LENGTH_MAX && (NULL.test(text) || noValue.test(text)) ? null : plain(text);
  };
}

/** Undoes a spreadsheet's number format. The id's own reader takes `17850.0`, and refuses `1.7E+18`. */
export function plainId(text: string): string {
  if (/^[1-9]\d{0,2}([,'’\u00a0\u202f])\d{3}(?:\1\d{3})*(?:\.0+)?$/.test(text))
    return text.replaceAll(/[^\d.]/g, "");
  return text.replace(/^(\d+),(0+|\d+e\+\d+)$/i, "$1.$2");
}
