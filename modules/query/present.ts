import { formatDate, type Zone } from "../calendar/mod.ts";
import type { AnswerType, ReportRow } from "../model/mod.ts";
import type { Answer } from "./answers.ts";

type Table = Pick<Answer, "columns" | "rows" | "zone">;
type Value = ReportRow[string];
type Present = (value: NonNullable<Value>) => unknown;

/** Rows ready for `JSON.stringify`, with money as exact numbers and times in ISO 8601. */
export function jsonRows(table: Table): Record<string, unknown>[] {
  const columns = presenters(table, (type) => {
    if (type.kind !== "decimal" && type.kind !== "integer") return undefined;
    const scale = type.scale ?? 0;
    // A double holds any 15 digits, and prints them back the same.
    return (units) =>
      Math.abs(Number(units)) < 1e15 ? Number(units) / 10 ** scale : JSON.rawJSON(decimalText(units, scale));
  });
  return table.rows.map((row) => {
    const shown: Record<string, unknown> = {};
    for (const [name, present] of columns) shown[name] = present(row[name]);
    return shown;
  });
}

/** With the byte order mark that Excel needs to read UTF-8. */
export const csvHeader = (columns: Table["columns"]): string =>
  `\uFEFF${Object.keys(columns).map(csvCell).join()}\r\n`;

/** Text never becomes a formula. */
export function csvLines(table: Table): string {
  const columns = presenters(table, ({ kind, scale = 0 }) => {
    if (kind === "decimal") return (units) => decimalText(units, scale);
    if (kind === "list") return (items) => csvCell((items as string[]).join(", "));
    return kind === "text" || kind === "id" ? csvCell : undefined;
  });
  // Readers skip an empty line.
  const empty = columns.length === 1 ? '""' : "";
  return table.rows
    .map((row) => `${columns.map(([name, present]) => present(row[name])).join() || empty}\r\n`)
    .join("");
}

function presenters(
  table: Table,
  special: (type: AnswerType) => Present | undefined,
): [string, (value?: Value) => unknown][] {
  return Object.entries(table.columns).map(([name, type]) => {
    const present = special(type) ?? usual(type, table.zone);
    return [name, (value) => (value === null || value === undefined ? null : present(value))];
  });
}

function usual({ kind }: AnswerType, zone: Zone): Present {
  if (kind === "time") return (timeMs) => zone.format(Number(timeMs));
  if (kind === "date") return (day) => formatDate(Number(day));
  return kind === "hash" ? String : (value) => value;
}

export function decimalText(units: NonNullable<Value>, scale: number): string {
  const digits = String(units)
    .replace("-", "")
    .padStart(scale + 1, "0");
  const sign = Number(units) < 0 ? "-" : "";
  return scale === 0 ? sign + digits : `${sign}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

function csvCell(value: NonNullable<Value>): string {
  const text = /^\s*[=+\-@＝＋－＠]|^[\t\r]/.test(String(value)) ? `'${value}` : String(value);
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
