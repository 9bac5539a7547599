import { randomUUID } from "node:crypto";
import { eq, type SQL, sql } from "drizzle-orm";
import type { MySql2Database } from "drizzle-orm/mysql2";
import { type Database, errnoOf } from "../server/database.ts";
import { DEFINITIONS, FORMAT, type Tables } from "./tables.ts";

const PATIENCE_MS = 30_000;
const NO_DATABASE = 1049;
const NO_TABLE = 1146;
/** For a database, a table and a column. */
const DENIED = [1044, 1142, 1143];

/** Makes whatever is missing, and gives the namespace's id. Any number of processes may do so at once. */
export async function setUp(database: Database, tables: Tables, namespace: string): Promise<string> {
  try {
    for (const name of Object.keys(tables) as (keyof Tables)[]) await make(database, tables, name);
    return await database.borrow(PATIENCE_MS, (orm) => enrol(orm, tables, namespace));
  } catch (error) {
    throw await explained(error as Error, database);
  }
}

/** Once the tables are there, nobody needs the right to create them. */
async function make(database: Database, tables: Tables, name: keyof Tables): Promise<void> {
  try {
    await database.rows(sql`SELECT 1 FROM ${tables[name]} LIMIT 0`);
  } catch (error) {
    if (errnoOf(error) !== NO_TABLE) throw error;
    await database.rows(sql`CREATE TABLE IF NOT EXISTS ${tables[name]} (${sql.raw(DEFINITIONS[name])})
      ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin`);
  }
}

async function enrol(orm: MySql2Database, tables: Tables, namespace: string): Promise<string> {
  const { namespaces, entries, audit } = tables;
  const find = async () =>
    (await orm.select().from(namespaces).where(eq(namespaces.namespace, namespace)))[0];
  const first = { namespace, format: FORMAT, id: randomUUID(), version: 0 };
  const enter = () => orm.insert(namespaces).values(first).onDuplicateKeyUpdate({ set: { namespace } });
  const found = (await find()) ?? (await orm.transaction(enter, WRITING).then(find));
  if (found?.format !== FORMAT)
    throw new Error(
      `the namespace ${namespace} has format ${found?.format}, and this Freshet reads ${FORMAT}: upgrade it`,
    );
  // A missing grant shows now, and not at the first change.
  const trials: SQL[] = [
    ...[namespaces, entries].map((table) => sql`UPDATE ${table} SET version = 0 WHERE FALSE`),
    ...[entries, audit].map((table) => sql`INSERT INTO ${table} SELECT * FROM ${table} WHERE FALSE`),
  ];
  await orm.transaction(async () => {
    for (const trial of trials) await orm.execute(trial);
  }, WRITING);
  return found.id;
}

/** A server whose binlog holds statements takes no writes at a lower level. */
export const WRITING = { isolationLevel: "repeatable read" } as const;

async function explained(error: Error, database: Database): Promise<Error> {
  const errno = errnoOf(error) ?? 0;
  const name = `\`${database.name.replaceAll("`", "``")}\``;
  if (errno === NO_DATABASE) return new Error(`${error.message}. Run: CREATE DATABASE ${name}`);
  if (!DENIED.includes(errno)) return error;
  const grant = `GRANT CREATE, SELECT, INSERT, UPDATE ON ${name}.* TO ${await database.account()}`;
  return new Error(`${error.message}. Run: ${grant}`);
}
