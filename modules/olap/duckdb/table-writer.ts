import { BIGINT, type DuckDBConnection, DuckDBDataChunk } from "@duckdb/node-api";
import duckdb from "@duckdb/node-bindings";
import type { ColumnKind, Row, TableSchema, Value } from "../../model/mod.ts";
import { type Change, generate, getter } from "../../rows/mod.ts";
import { quote } from "../sql/dialect.ts";
import { STORED_TYPES, versionOf } from "./layout.ts";
import { type CodeOf, fillVector, VECTOR_ROWS } from "./vectors.ts";

interface StoredColumn {
  readonly kind: ColumnKind;
  readonly valuesIn: (rows: readonly Row[]) => Value[];
}

/**
 * Writes one table. It has no index, since keeping one costs more than the write: new rows and
 * tombstones are appended, and one DELETE over the affected times then removes what they replace.
 */
export class TableWriter {
  readonly #columns: readonly StoredColumn[];
  readonly #chunk: DuckDBDataChunk;
  readonly #timeOf: (row: Row) => Value;

  constructor(
    private readonly table: TableSchema,
    private readonly connection: DuckDBConnection,
  ) {
    this.#columns = Object.entries(table.columns).map(([name, { kind }]) => ({
      kind,
      valuesIn: generate(`(rows) => rows.map((row) => row.${name} ?? null)`),
    }));
    this.#chunk = DuckDBDataChunk.create([...this.#columns.map(({ kind }) => STORED_TYPES[kind]), BIGINT]);
    this.#timeOf = table.time === null ? () => null : getter(table.time);
  }

  /** Appends within the open transaction, and gives the SQL that must follow, if any. */
  async append(batch: number, changes: readonly Change[], codeOf: CodeOf): Promise<string | null> {
    const [rows, tombstones, replaced]: [Row[], Row[], Row[]] = [[], [], []];
    for (const { before, after } of changes) {
      if (after) rows.push(after);
      else if (before) tombstones.push(before);
      if (before) replaced.push(before);
    }
    const appender = await this.connection.createAppender(this.table.name);
    try {
      for (const part of chunksOf(rows)) appender.appendDataChunk(this.#fill(part, versionOf(batch), codeOf));
      for (const part of chunksOf(tombstones))
        appender.appendDataChunk(this.#fill(part, versionOf(batch, true), codeOf));
    } finally {
      appender.closeSync();
    }
    const maybeStored = this.table.events ? rows.concat(tombstones) : replaced;
    return maybeStored.length > 0 ? this.#deleteSql(batch, maybeStored) : null;
  }

  #fill(rows: readonly Row[], version: number, codeOf: CodeOf): DuckDBDataChunk {
    const vector = (at: number): duckdb.Vector => duckdb.data_chunk_get_vector(this.#chunk.chunk, at);
    this.#chunk.reset();
    this.#columns.forEach(({ kind, valuesIn }, at) => {
      fillVector(vector(at), kind, valuesIn(rows), codeOf);
    });
    fillVector(vector(this.#columns.length), "integer", new Array(rows.length).fill(version), codeOf);
    this.#chunk.rowCount = rows.length;
    return this.#chunk;
  }

  #deleteSql(batch: number, stored: readonly Row[]): string {
    const [name, version] = [quote(this.table.name), versionOf(batch)];
    const sameKey = this.table.key
      .map((column) => `fresh.${quote(column)} = old.${quote(column)}`)
      .join(" AND ");
    return `DELETE FROM ${name} old WHERE old._version <> ${version} AND ${this.#timesSql(stored)}
      AND EXISTS (SELECT 1 FROM ${name} fresh WHERE fresh._version >= ${version} AND ${sameKey})`;
  }

  /** Lets DuckDB skip every block of rows that lies outside these rows' times. */
  #timesSql(rows: readonly Row[]): string {
    if (this.table.time === null) return "true";
    const time = `old.${quote(this.table.time)}`;
    let [from, to, untimed] = [Infinity, -Infinity, false];
    for (const row of rows) {
      const timeMs = this.#timeOf(row) as number | null;
      if (timeMs === null) untimed = true;
      else {
        from = Math.min(from, timeMs);
        to = Math.max(to, timeMs);
      }
    }
    const tests = [from <= to && `${time} BETWEEN ${from} AND ${to}`, untimed && `${time} IS NULL`];
    return `(${tests.filter(Boolean).join(" OR ")})`;
  }
}

function* chunksOf(rows: readonly Row[]): Generator<readonly Row[]> {
  for (let start = 0; start < rows.length; start += VECTOR_ROWS) yield rows.slice(start, start + VECTOR_ROWS);
}
