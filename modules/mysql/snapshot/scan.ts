import { Buffer } from "node:buffer";
import { type SQL, sql } from "drizzle-orm";
import { Spool } from "../../rows/mod.ts";
import { type Policy, RowWriter } from "../row-writer.ts";
import { type Column, isInteger } from "../schema/column.ts";
import { columnsOf, uniqueKeysOf } from "../server/catalog.ts";
import { errnoOf } from "../server/database.ts";
import type { Server } from "../server/server.ts";

const CHUNK_CHARS = 2 ** 21;
const CHUNK_ROWS_FIRST = 1000;
const CHUNK_ROWS_MAX = 10_000;
const NO_SUCH_TABLE = [1049, 1146];

/** A comparison with one of these does not follow the order of its index. */
const UNORDERED = ["enum", "set", "bit", "float", "double"];

/** The key of the last row read, each part an SQL literal. */
export type Cursor = readonly (readonly [column: string, literal: string])[];

export interface Chunk {
  /** As JSON. */
  readonly rows: readonly string[];
  /** Where a new query goes on from. Null if the next chunk is of the same query, or if there is none. */
  readonly cursor: Cursor | null;
}

export interface ScanOptions {
  readonly after?: Cursor | null;
  /** The columns that are needed, if not all are. */
  readonly only?: readonly string[];
}

/**
 * Every row of a table, in the order of a unique key. Each chunk is a short query of its own, so that no
 * transaction stays open to hold up an ALTER or the purging of old versions. A table that is not there is empty.
 */
export async function* scan(
  server: Server,
  table: string,
  policy: Policy,
  options: ScanOptions,
): AsyncGenerator<Chunk> {
  let { after = null } = options;
  for (let limit = CHUNK_ROWS_FIRST; ; ) {
    const all = await columnsOf(server, table);
    if (all.length === 0) return requireAbsent(server, table);
    const key = keyAmong(all, await uniqueKeysOf(server, table), policy);
    const columns = all.filter(
      (column) => key.includes(column) || (options.only?.includes(column.name) ?? true),
    );
    const writer = new RowWriter(columns, policy);
    const selected = columns.map((column) =>
      policy.isSecret(column.name) ? sql`NULL` : expressionOf(column),
    );
    const everything = sql`SELECT ${sql.join([...selected, sql`NULL`], sql`, `)} FROM ${server.database.table(table)}`;
    if (key.length === 0) return yield* spooled(server, everything, writer);

    const rows: string[] = [];
    let [chars, found, last] = [0, 0, [] as unknown[]];
    await server.database.each(chunkOf(everything, key, after, limit), (values) => {
      found++;
      // Rows may grow suddenly. The next query gives those that are dropped here.
      if (chars > 2 * CHUNK_CHARS) return;
      const row = writer.row(values);
      rows.push(row);
      chars += row.length;
      last = values;
    });
    if (found < limit && found === rows.length) return yield { rows, cursor: null };
    after = key.map((column) => [column.name, literalOf(column, last[columns.indexOf(column)])]);
    limit = Math.min(CHUNK_ROWS_MAX, Math.ceil((rows.length * CHUNK_CHARS) / chars));
    yield { rows, cursor: after };
  }
}

/** With no key to go on from, it takes one query, which is read to a file so that it ends as soon as it can. */
async function* spooled({ database }: Server, query: SQL, writer: RowWriter): AsyncGenerator<Chunk> {
  using spool = new Spool();
  await database.each(query, (values) => spool.push(writer.row(values)));
  for (const rows of spool.pages()) yield { rows, cursor: null };
}

/** The catalog also hides a table that is not granted, whose rows must not be taken for deleted. */
async function requireAbsent({ database }: Server, table: string): Promise<void> {
  try {
    await database.rows(sql`SELECT * FROM ${database.table(table)} LIMIT 0`);
  } catch (error) {
    if (NO_SUCH_TABLE.includes(errnoOf(error) ?? 0)) return;
    throw error;
  }
  throw new Error("it was being replaced");
}

/** A cursor is stored, so it must hold no secret. */
function keyAmong(columns: readonly Column[], keys: readonly string[][], policy: Policy): Column[] {
  const usable = columns.filter(({ name, type }) => !UNORDERED.includes(type) && !policy.isSecret(name));
  const key =
    keys.find((names) => names.every((name) => usable.some((column) => column.name === name))) ?? [];
  return key.flatMap((name) => usable.filter((column) => column.name === name));
}

/** Asks for a value as the binlog has it: a FLOAT with all its digits, and a DECIMAL without its ZEROFILL. */
function expressionOf({ name, type }: Column): SQL {
  const column = sql.identifier(name);
  if (type === "float" || type === "double") return sql`${column} + 0e0`;
  return type === "decimal" ? sql`${column} + 0` : sql`${column}`;
}

function chunkOf(everything: SQL, key: readonly Column[], after: Cursor | null, limit: number): SQL {
  const names = key.map(({ name }) => name);
  // A table that has been given another key is read from its beginning.
  const start = after?.map(([name]) => name).join() === names.join() ? past(after) : sql`TRUE`;
  const order = sql.join(names.map(sql.identifier), sql`, `);
  return sql`${everything} WHERE ${start} ORDER BY ${order} LIMIT ${sql.raw(`${limit}`)}`;
}

/** Spelled out, since neither server reads an index range for `(a, b) > (1, 2)`. */
function past([first, ...rest]: Cursor): SQL {
  if (!first) return sql`FALSE`;
  const [column, value] = [sql.identifier(first[0]), sql.raw(first[1])];
  return sql`(${column} > ${value} OR (${column} = ${value} AND ${past(rest)}))`;
}

/** A quoted number would be compared as a double. */
function literalOf({ type }: Column, value: unknown): string {
  if (isInteger(type) || type === "decimal" || type === "year") return `${value}`;
  return Buffer.isBuffer(value)
    ? `X'${value.toString("hex")}'`
    : `_utf8mb4 X'${Buffer.from(`${value}`).toString("hex")}'`;
}
