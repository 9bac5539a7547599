// How tables are stored. Text costs DuckDB several times what an integer does to write, so labels are
// stored as codes into one table of texts. Times, dates and decimals are stored as the integers that they are.
import { BIGINT, BOOLEAN, type DuckDBType, INTEGER, UBIGINT, VARCHAR } from "@duckdb/node-api";
import type { ColumnKind, TableSchema } from "../../model/mod.ts";
import { quote } from "../sql/dialect.ts";

export const LABELS = "_labels";
export const LAST_BATCH = "_last_batch";

export const STORED_TYPES: Record<ColumnKind, DuckDBType> = {
  id: VARCHAR,
  text: VARCHAR,
  label: INTEGER,
  integer: BIGINT,
  decimal: BIGINT,
  time: BIGINT,
  date: INTEGER,
  flag: BOOLEAN,
  hash: UBIGINT,
};

export const SYSTEM_DDL = `
  CREATE TABLE IF NOT EXISTS ${LABELS} (code INTEGER NOT NULL, text VARCHAR NOT NULL);
  CREATE TABLE IF NOT EXISTS ${LAST_BATCH} AS SELECT NULL::VARCHAR AS mark`;

/** Every row's `_version` is twice its batch's number, plus one for a tombstone. */
export const versionOf = (batch: number, tombstone = false): number => 2 * batch + Number(tombstone);

export function tableDdl({ name, columns }: TableSchema): string {
  const definitions = Object.entries(columns).map(
    ([column, { kind }]) => `${quote(column)} ${STORED_TYPES[kind]}`,
  );
  return `CREATE TABLE IF NOT EXISTS ${quote(name)} (${definitions.join(", ")}, _version BIGINT NOT NULL)`;
}
