// What the server says of the database's tables as they are now.
import { type SQL, sql } from "drizzle-orm";
import { type Column, charsetOf, type Defaults, readColumn, type Table } from "../schema/column.ts";
import { type Cascade, cascadesIn } from "../schema/foreign-keys.ts";
import { Tokens, Unreadable } from "../schema/tokens.ts";
import type { Server } from "./server.ts";

export interface Catalog {
  /** For a new table that names none. */
  readonly charset: string;
  /** A table whose rows cannot be read from the binlog has no columns here. */
  readonly tables: ReadonlyMap<string, Table>;
  readonly rowsEstimated: ReadonlyMap<string, number>;
  readonly cascades: readonly Cascade[];
}

/** The binlog's reader has no decoder for these. */
const UNDECODED_CHARSETS = ["dec8", "geostd8", "hp8", "keybcs2", "swe7"];

export async function readCatalog(server: Server): Promise<Catalog> {
  const { database } = server;
  const [schema] = await database.rows(sql`
    SELECT default_character_set_name AS charset FROM information_schema.schemata WHERE schema_name = ${database.name}`);
  const listed = await database.rows(sql`
    SELECT table_name AS name, table_type AS kind, table_collation AS collation, table_rows AS estimate
    FROM information_schema.tables
    WHERE table_schema = ${database.name} AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')`);
  const columns = await columnsWhere(server, sql`TRUE`);
  const tables = listed.map(({ name = "", kind, collation }) => {
    const own = columns.get(server.fold(name)) ?? [];
    // A versioned table logs a delete as an update, and its old versions as inserts.
    const isPlain =
      kind === "BASE TABLE" && !own.some(({ charset }) => UNDECODED_CHARSETS.includes(charset ?? ""));
    return [server.fold(name), { charset: charsetOf(collation ?? ""), columns: isPlain ? own : [] }] as const;
  });
  return {
    charset: charsetOf(schema?.charset ?? "utf8"),
    tables: new Map(tables),
    rowsEstimated: new Map(listed.map(({ name = "", estimate }) => [server.fold(name), Number(estimate)])),
    cascades: await readCascades(server),
  };
}

/** None if the table is not there, or is not granted. */
export async function columnsOf(server: Server, table: string): Promise<Column[]> {
  return (await columnsWhere(server, sql`table_name = ${table}`)).get(table) ?? [];
}

/** The columns of each unique index that has no nulls and holds whole values, the primary key first. */
export async function uniqueKeysOf({ database }: Server, table: string): Promise<string[][]> {
  const parts = await database.rows(sql`
    SELECT index_name AS name, column_name AS part, nullable AS nullable, sub_part AS prefix, index_type AS kind
    FROM information_schema.statistics
    WHERE table_schema = ${database.name} AND table_name = ${table} AND non_unique = 0
    ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index`);
  return [...Map.groupBy(parts, ({ name }) => name).values()]
    .filter((index) => index.every(({ nullable, prefix, kind }) => !nullable && !prefix && kind !== "HASH"))
    .map((index) => index.map(({ part }) => part ?? ""));
}

async function columnsWhere(server: Server, condition: SQL): Promise<Map<string, Column[]>> {
  const { database, isMariaDb } = server;
  const rows = await database.rows(sql`
    SELECT table_name AS owner, column_name AS name, column_type AS type, character_set_name AS charset
    FROM information_schema.columns WHERE table_schema = ${database.name} AND ${condition} ORDER BY ordinal_position`);
  const columns = new Map<string, Column[]>();
  for (const { owner = "", name = "", type = "", charset } of rows) {
    const defaults = { charset: charsetOf(charset ?? ""), isMariaDb };
    columns.getOrInsert(server.fold(owner), []).push(columnOf(name, type, defaults));
  }
  return columns;
}

/** A type from a later version is read as bytes, if it is stored so. If not, it never fits the binlog. */
function columnOf(name: string, type: string, defaults: Defaults): Column {
  try {
    return readColumn(name, Tokens.of(type), defaults);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    return readColumn(name, Tokens.of("blob"), defaults);
  }
}

/** MariaDB keeps the rules out of information_schema for a user who may only select. */
async function readCascades(server: Server): Promise<Cascade[]> {
  const { database } = server;
  const children = await database.rows(sql`
    SELECT DISTINCT table_name AS name FROM information_schema.key_column_usage
    WHERE table_schema = ${database.name} AND referenced_table_schema = ${database.name}`);
  const cascades: Cascade[] = [];
  for (const { name = "" } of children) {
    const [shown] = await database.rows(sql`SHOW CREATE TABLE ${database.table(name)}`).catch(() => []);
    cascades.push(...cascadesIn(server.fold(name), shown?.["Create Table"] ?? ""));
  }
  return cascades;
}
