// How tables are stored. Text costs DuckDB several times what an integer does to write, so text that repeats is
// stored as codes into one table of labels. Times, dates and decimals are stored as the integers that they are.
import type { ColumnKind, ColumnType, TableSchema } from "../../model/mod.ts";
import { quote } from "../sql/dialect.ts";

export const CATALOG = "warehouse";

/** An eighth of DuckDB's usual, since each checkpoint rewrites the last row group of every table. */
export const ROW_GROUP_ROWS = 16_384;

export const qualified = (table: string): string => `${CATALOG}.${quote(table)}`;
export const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`;

export const LAST_BATCH = qualified("_last_batch");
/** For each rollup, the JSON list of its pieces. */
export const PIECES = qualified("_pieces");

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

const BLOCK_BYTES = 2 ** 18;

/** The file's blocks that hold some of a table, and 8 bytes for each value that no checkpoint has put in one yet. */
export const bytesSql = (table: string): string =>
  `SELECT ${BLOCK_BYTES} * (count(DISTINCT block_id) FILTER (block_id >= 0) + coalesce(sum(len(additional_block_ids)), 0))
    + 8 * coalesce(sum(count) FILTER (NOT persistent AND segment_type != 'VALIDITY'), 0)
    FROM pragma_storage_info(${literal(qualified(table))})`;

/** The times of stored rows that a write may replace. */
export interface Times {
  readonly fromMs: number;
  readonly toMs: number;
  readonly untimed: boolean;
}

export function spanning(spans: readonly Times[]): Times | null {
  if (spans.length === 0) return null;
  return spans.reduce((a, b) => ({
    fromMs: Math.min(a.fromMs, b.fromMs),
    toMs: Math.max(a.toMs, b.toMs),
    untimed: a.untimed || b.untimed,
  }));
}

/**
 * Tables have no index, since keeping one costs more than the write. New rows and tombstones are
 * appended instead, and this then removes what they replace. The times let DuckDB skip nearly every block.
 */
export function cleanUpSql(
  table: TableSchema,
  firstBatch: number,
  times: Times,
  tombstones: "keep" | "drop",
): string {
  const name = quote(table.name);
  return `DELETE FROM ${name} old USING ${name} fresh
    WHERE ${withinSql(table, times)} AND fresh._version >= ${versionOf(firstBatch)} AND ${sameKeySql(table)}
    AND fresh.rowid ${tombstones === "drop" ? "+ fresh._version % 2" : ""} > old.rowid`;
}

/** A table as the file had it before `firstBatch`, with the rows and tombstones since then, which are in memory. */
export function overlaidSql(table: TableSchema, firstBatch: number, times: Times | null): string {
  const inMemory = `memory.main.${quote(table.name)}`;
  const earlier = `FROM ${qualified(table.name)} old WHERE old._version < ${versionOf(firstBatch)}`;
  const live = `FROM ${inMemory} WHERE _version % 2 = 0`;
  if (times === null) return `${earlier} UNION ALL ${live}`;
  const replaced = `EXISTS (FROM ${inMemory} fresh WHERE ${sameKeySql(table)})`;
  return [
    `${earlier} AND ${beyondSql(table, times)}`,
    `${earlier} AND ${withinSql(table, times)} AND NOT ${replaced}`,
    live,
  ].join(" UNION ALL ");
}

const sameKeySql = ({ key }: TableSchema): string =>
  key.map((column) => `fresh.${quote(column)} = old.${quote(column)}`).join(" AND ");

function withinSql({ time }: TableSchema, { fromMs, toMs, untimed }: Times): string {
  if (time === null) return "true";
  const timed = fromMs <= toMs ? `old.${quote(time)} BETWEEN ${fromMs} AND ${toMs}` : "false";
  return untimed ? `(${timed} OR old.${quote(time)} IS NULL)` : timed;
}

function beyondSql({ time }: TableSchema, { fromMs, toMs, untimed }: Times): string {
  if (time === null) return "false";
  const old = `old.${quote(time)}`;
  const timed = fromMs <= toMs ? `${old} < ${fromMs} OR ${old} > ${toMs}` : `${old} IS NOT NULL`;
  return untimed ? `(${timed})` : `(${timed} OR ${old} IS NULL)`;
}
