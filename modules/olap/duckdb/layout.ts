// How tables are stored. Text costs DuckDB several times what an integer does to write, so text that repeats is
// stored as codes into one table of labels. Times, dates and decimals are stored as the integers that they are.
import type { ColumnKind, ColumnType, TableSchema } from "../../model/mod.ts";
import { quote } from "../sql/dialect.ts";

export const CATALOG = "warehouse";

export const qualified = (table: string): string => `${CATALOG}.${quote(table)}`;
export const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`;

export const LAST_BATCH = qualified("_last_batch");

export const LABELS: TableSchema = {
  name: "_labels",
  columns: { code: { kind: "text", repeats: true }, text: { kind: "text" } },
  key: ["code"],
  time: null,
  events: false,
};

export type StoredType = "VARCHAR" | "INTEGER" | "BIGINT" | "UBIGINT" | "BOOLEAN";

const STORED_TYPES: Record<ColumnKind, StoredType> = {
  id: "VARCHAR",
  text: "VARCHAR",
  integer: "BIGINT",
  decimal: "BIGINT",
  time: "BIGINT",
  date: "INTEGER",
  flag: "BOOLEAN",
  hash: "UBIGINT",
};

export const storedType = ({ kind, repeats }: ColumnType): StoredType =>
  repeats ? "INTEGER" : STORED_TYPES[kind];

/** Every row's `_version` is twice its batch's number, plus one for a tombstone. */
export const versionOf = (batch: number): number => 2 * batch;

export function tableDdl({ name, columns }: TableSchema): string {
  const definitions = Object.entries(columns).map(([column, type]) => `${quote(column)} ${storedType(type)}`);
  return `CREATE TABLE IF NOT EXISTS ${quote(name)} (${definitions.join(", ")}, _version BIGINT)`;
}

/** The times of stored rows that a write may replace. */
export interface Times {
  readonly fromMs: number;
  readonly toMs: number;
  readonly untimed: boolean;
}

/**
 * Tables have no index, since keeping one costs more than the write. New rows and tombstones are
 * appended instead, and this then removes what they replace, and the tombstones themselves. The times
 * let DuckDB skip nearly every block.
 */
export function cleanUpSql(
  { name, key, time }: TableSchema,
  firstBatch: number,
  times: readonly Times[],
): string {
  const sameKey = key.map((column) => `fresh.${quote(column)} = old.${quote(column)}`).join(" AND ");
  const [fromMs, toMs] = [
    Math.min(...times.map((span) => span.fromMs)),
    Math.max(...times.map((span) => span.toMs)),
  ];
  const timed =
    time !== null && fromMs <= toMs ? `old.${quote(time)} BETWEEN ${fromMs} AND ${toMs}` : "false";
  const untimed = times.some((span) => span.untimed) ? ` OR old.${quote(time ?? "")} IS NULL` : "";
  return `DELETE FROM ${quote(name)} old USING ${quote(name)} fresh
    WHERE (${time === null ? "true" : timed + untimed}) AND fresh._version >= ${versionOf(firstBatch)}
    AND ${sameKey} AND fresh.rowid + fresh._version % 2 > old.rowid`;
}
