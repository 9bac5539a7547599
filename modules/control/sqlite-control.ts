import { DatabaseSync, type SQLInputValue } from "node:sqlite";
import { and, eq } from "drizzle-orm";
import { sqliteTable, text } from "drizzle-orm/sqlite-core";
import { drizzle, type SqliteRemoteDatabase } from "drizzle-orm/sqlite-proxy";
import type { Control, Shelf } from "./control.ts";

const entries = sqliteTable("entries", {
  kind: text().notNull(),
  name: text().notNull(),
  value: text({ mode: "json" }).notNull(),
});

const SET_UP = `PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
  CREATE TABLE IF NOT EXISTS entries (kind TEXT, name TEXT, value TEXT NOT NULL, PRIMARY KEY (kind, name))`;

export class SqliteControl implements Control {
  readonly #sqlite: DatabaseSync;
  readonly #orm: SqliteRemoteDatabase;

  constructor(path: string) {
    this.#sqlite = new DatabaseSync(path);
    this.#sqlite.exec(SET_UP);
    // Of the SQLite bindings, only Node's is on both runtimes, and Drizzle reaches it through its proxy driver.
    this.#orm = drizzle(async (sql, parameters: SQLInputValue[]) => ({
      rows: this.#sqlite
        .prepare(sql)
        .all(...parameters)
        .map(Object.values),
    }));
  }

  shelf<T>(kind: string): Shelf<T> {
    const orm = this.#orm;
    const named = (name: string) => and(eq(entries.kind, kind), eq(entries.name, name));
    return {
      async get(name) {
        const [found] = await orm.select().from(entries).where(named(name));
        return found ? (found.value as T) : null;
      },
      async all() {
        const found = await orm.select().from(entries).where(eq(entries.kind, kind)).orderBy(entries.name);
        return new Map(found.map(({ name, value }) => [name, value as T]));
      },
      async put(name, value) {
        const replace = { target: [entries.kind, entries.name], set: { value } };
        await orm.insert(entries).values({ kind, name, value }).onConflictDoUpdate(replace);
      },
      async remove(name) {
        await orm.delete(entries).where(named(name));
      },
    };
  }

  async close(): Promise<void> {
    if (this.#sqlite.isOpen) this.#sqlite.close();
  }
}
