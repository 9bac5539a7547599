// From changes to documents. Which index each goes to is decided later, by its day.
import { DAY_MS, type Zone } from "../../calendar/mod.ts";
import type { ColumnType, Row, TableSchema } from "../../model/mod.ts";
import { type Change, generate, keyOf, lengthOf } from "../../rows/mod.ts";
import { SHARD_COLUMN } from "../shard-writer.ts";
import { DELETED, fieldOf, hashDigits, isText, lengthFieldOf, SHORTENED } from "./fields.ts";
import { Items } from "./items.ts";
import { digest, isLong, shortened, WHOLE_TEXTS } from "./long-texts.ts";
import { dayFinder } from "./periods.ts";

/** An `_id` may have 512 bytes, and a UTF-16 unit takes at most three. */
const ID_LENGTH_MAX = 170;

/** Deleting for real would be forgotten after a minute, and a late write would then bring the row back. */
export const TOMBSTONE = JSON.stringify({ [DELETED]: true });

/** By their epoch day, or by null. */
export type ItemsByDay = Map<number | null, Items>;

export function itemMaker(
  table: TableSchema,
  zone: Zone,
): (changes: readonly Change[], version: number, shard: number | null) => ItemsByDay {
  const { time } = table;
  const keyText = keyOf(table.key);
  const sourceOf = sourceMaker(table);
  const dayAt = dayFinder(zone);
  const dayOf = (row: Row): number | null =>
    time === null || row[time] === null ? null : dayAt(row[time] as number);
  return (changes, version, shard) => {
    const first = shard === null ? "" : `"${SHARD_COLUMN}":${shard}`;
    const days: ItemsByDay = new Map();
    const on = (day: number | null): Items => days.getOrInsertComputed(day, () => new Items());
    for (const { before, after } of changes) {
      const id = idOf(keyText((after ?? before) as Row) ?? "");
      const day = after ? dayOf(after) : undefined;
      // The two days of a row that moves may share an index, so its tombstone has the lower version.
      if (before && dayOf(before) !== day) on(dayOf(before)).add(id, 2 * version, TOMBSTONE);
      if (after) on(day ?? null).add(id, 2 * version + 1, sourceOf(after, first));
    }
    for (const items of days.values()) items.encode();
    return days;
  };
}

/** The key itself where it fits. Ids that begin with an underscore are Freshet's own. */
function idOf(key: string): string {
  return key === "" || key.length > ID_LENGTH_MAX || key[0] === "_" ? `_${digest(key)}` : key;
}

/** Nulls are left out. `first` is a further member, or empty. */
function sourceMaker({ columns }: TableSchema): (row: Row, first: string) => string {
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
    `(row, first) => {
      let value, json = "{" + first, comma = first && ",";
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
