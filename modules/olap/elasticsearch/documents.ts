// From changes to the lines of a bulk request. Which index a line goes to is decided later, by its day.
import { DAY_MS, type Zone } from "../../calendar/mod.ts";
import type { ColumnType, Row, TableSchema } from "../../model/mod.ts";
import { type Change, generate, keyOf } from "../../rows/mod.ts";
import { DELETED, fieldOf, hashDigits, isText, lengthFieldOf, SHORTENED } from "./fields.ts";
import { digest, isLong, lengthOf, shortened, WHOLE_TEXTS } from "./long-texts.ts";
import { dayFinder } from "./periods.ts";

/** An `_id` may have 512 bytes, and a UTF-16 unit takes at most three. */
const ID_LENGTH_MAX = 170;

/** Deleting for real would be forgotten after a minute, and a late write would then bring the row back. */
export const TOMBSTONE = JSON.stringify({ [DELETED]: true });

/** Lines by their epoch day, or by null. */
export type LinesByDay = Map<number | null, string[]>;

/** What goes before each line, once its index is known. */
export const lineStart = (index: string): string => `{"index":{"_index":"${index}",`;

/** The server keeps the highest version of a document, whatever order they come in. */
export const line = (id: string, version: number, source: string): string =>
  `"_id":${JSON.stringify(id)},"version":${version},"version_type":"external_gte"}}\n${source}\n`;

export function lineMaker(
  table: TableSchema,
  zone: Zone,
): (batch: number, changes: readonly Change[]) => LinesByDay {
  const { time } = table;
  const keyText = keyOf(table.key);
  const sourceOf = sourceMaker(table);
  const dayAt = dayFinder(zone);
  const dayOf = (row: Row): number | null =>
    time === null || row[time] === null ? null : dayAt(row[time] as number);
  return (batch, changes) => {
    const lines: LinesByDay = new Map();
    const on = (day: number | null): string[] => lines.getOrInsertComputed(day, () => []);
    for (const { before, after } of changes) {
      const id = idOf(keyText((after ?? before) as Row) ?? "");
      const day = after ? dayOf(after) : undefined;
      // The two days of a row that moves may share an index, so its tombstone has the lower version.
      if (before && dayOf(before) !== day) on(dayOf(before)).push(line(id, 2 * batch, TOMBSTONE));
      if (after) on(day ?? null).push(line(id, 2 * batch + 1, sourceOf(after)));
    }
    return lines;
  };
}

/** The key itself where it fits. Ids that begin with an underscore are Freshet's own. */
function idOf(key: string): string {
  return key === "" || key.length > ID_LENGTH_MAX || key[0] === "_" ? `_${digest(key)}` : key;
}

/** Nulls are left out. */
function sourceMaker({ columns }: TableSchema): (row: Row) => string {
  const texts = Object.entries(columns).flatMap(([column, type]) => (isText(type) ? column : []));
  const wholeTexts = (row: Row): string => {
    const long = texts.filter((column) => isLong(row[column]));
    const whole = Object.fromEntries(long.map((column) => [column, row[column]]));
    return `,${JSON.stringify({ [SHORTENED]: long, [WHOLE_TEXTS]: whole }).slice(1, -1)}`;
  };
  const members = Object.entries(columns).map(
    ([column, type]) =>
      `if ((value = row.${column}) !== null) { json += comma + \`${membersSource(column, type)}\`; comma = ","; }`,
  );
  const anyLong = texts.map((column) => `isLong(row.${column})`).join(" || ") || "false";
  return generate(
    `(row) => {
      let value, json = "{", comma = "";
      ${members.join("\n")}
      return json + (${anyLong} ? wholeTexts(row) : "") + "}";
    }`,
    { hashDigits, isLong, lengthOf, shortened, wholeTexts },
  );
}

/** The inside of a template literal, which writes `value` as members of a JSON object. */
function membersSource(column: string, type: ColumnType): string {
  const member = (field: string, source: string): string => `"${field}":\${${source}}`;
  const text = member(column, "JSON.stringify(shortened(value))");
  const withTwin = (source: string): string =>
    `${member(column, source)},${member(fieldOf(column, type), "value")}`;
  switch (type.kind) {
    case "text":
      return text;
    case "id":
      return `${text},${member(lengthFieldOf(column), "lengthOf(value)")}`;
    case "hash":
      return member(column, "JSON.stringify(hashDigits(value))");
    case "decimal":
      return withTwin(`value / ${10 ** (type.scale ?? 0)}`);
    case "date":
      return withTwin(`value * ${DAY_MS}`);
    case "time":
      return withTwin("value");
    default:
      return member(column, "value");
  }
}
