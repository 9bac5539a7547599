import { DatabaseSync, type SQLInputValue } from "node:sqlite";
import { and, desc, eq, inArray, lt } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { drizzle, type SqliteRemoteDatabase } from "drizzle-orm/sqlite-proxy";
import type { AuditLine, AuditSearch, Control, Shelf, Signature } from "./control.ts";

const entries = sqliteTable("entries", {
  kind: text().notNull(),
  name: text().notNull(),
  value: text({ mode: "json" }).notNull(),
});

const trail = sqliteTable("audit_trail", {
  id: integer().primaryKey(),
  atMs: integer("at_ms").notNull(),
  by: text("made_by").notNull(),
  reason: text(),
  kind: text().notNull(),
  name: text().notNull(),
  value: text({ mode: "json" }),
});

const SET_UP = `PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
  CREATE TABLE IF NOT EXISTS entries (kind TEXT, name TEXT, value TEXT NOT NULL, PRIMARY KEY (kind, name));
  CREATE TABLE IF NOT EXISTS audit_trail (id INTEGER PRIMARY KEY, at_ms INTEGER NOT NULL, made_by TEXT NOT NULL,
    reason TEXT, kind TEXT NOT NULL, name TEXT NOT NULL, value TEXT);
  CREATE INDEX IF NOT EXISTS audit_trail_by_name ON audit_trail (name)`;

export class SqliteControl implements Control {
  readonly #sqlite: DatabaseSync;
  readonly #orm: SqliteRemoteDatabase;

  constructor(path: string) {
    this.#sqlite = new DatabaseSync(path);
    this.#sqlite.exec(SET_UP);
    // Of the SQLite bindings, only Node's is on both runtimes, and Drizzle reaches it through its proxy driver.
    this.#orm = drizzle(
      async (sql, params) => this.#run({ sql, params }),
      async (batch) => this.#atomically(() => batch.map((statement) => this.#run(statement))),
    );
  }

  shelf<T>(kind: string): Shelf<T> {
    const orm = this.#orm;
    const named = (name: string) => and(eq(entries.kind, kind), eq(entries.name, name));
    const audited = (name: string, value: T | null, signature?: Signature): BatchItem<"sqlite">[] =>
      signature ? [orm.insert(trail).values({ ...signature, kind, name, value })] : [];
    return {
      async get(name) {
        const [found] = await orm.select().from(entries).where(named(name));
        return found ? (found.value as T) : null;
      },
      async all() {
        const found = await orm.select().from(entries).where(eq(entries.kind, kind)).orderBy(entries.name);
        return new Map(found.map(({ name, value }) => [name, value as T]));
      },
      async put(name, value, signature) {
        const replace = { target: [entries.kind, entries.name], set: { value } };
        const put = orm.insert(entries).values({ kind, name, value }).onConflictDoUpdate(replace);
        await orm.batch([put, ...audited(name, value, signature)]);
      },
      async remove(name, signature) {
        await orm.batch([orm.delete(entries).where(named(name)), ...audited(name, null, signature)]);
      },
    };
  }

  async audit({ kinds, name, beforeId, limit }: AuditSearch): Promise<AuditLine[]> {
    const sought = and(
      inArray(trail.kind, kinds),
      name === undefined ? undefined : eq(trail.name, name),
      beforeId === undefined ? undefined : lt(trail.id, beforeId),
    );
    return await this.#orm.select().from(trail).where(sought).orderBy(desc(trail.id)).limit(limit);
  }

  async copyTo(path: string): Promise<void> {
    this.#sqlite.prepare("VACUUM INTO ?").run(path);
  }

  async close(): Promise<void> {
    if (this.#sqlite.isOpen) this.#sqlite.close();
  }

  #run({ sql, params }: { sql: string; params: SQLInputValue[] }): { rows: unknown[][] } {
    return {
      rows: this.#sqlite
        .prepare(sql)
        .all(...params)
        .map(Object.values),
    };
  }

  /** The work is synchronous, so no other caller's statement can fall within the transaction. */
  #atomically<T>(work: () => T): T {
    this.#sqlite.exec("BEGIN");
    try {
      const result = work();
      this.#sqlite.exec("COMMIT");
      return result;
    } finally {
      if (this.#sqlite.isTransaction) this.#sqlite.exec("ROLLBACK");
    }
  }
}
