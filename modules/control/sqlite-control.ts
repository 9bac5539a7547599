import { DatabaseSync, type SQLInputValue } from "node:sqlite";
import { and, desc, eq, gt, inArray, lt } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { drizzle, type SqliteRemoteDatabase } from "drizzle-orm/sqlite-proxy";
import pLimit from "p-limit";
import type { AuditLine, AuditSearch, Control, Shelf, Stored } from "./control.ts";
import { shelfOf, Watchers } from "./shelf.ts";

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
  readonly #watchers = new Watchers();
  /** One process has the file, so taking turns is all the locking it needs. */
  readonly #inTurn = pLimit(1);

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
    const get = async (name: string): Promise<T | null> => {
      const [found] = await orm.select().from(entries).where(named(name));
      return found ? (found.value as T) : null;
    };
    return shelfOf<T>({
      get,
      async all() {
        const found = await orm.select().from(entries).where(eq(entries.kind, kind)).orderBy(entries.name);
        return new Map(found.map(({ name, value }) => [name, value as T]));
      },
      update: (name, revise, signature) =>
        this.#inTurn(async () => {
          const present = await get(name);
          const value = revise(present);
          if (value === undefined) return present;
          const audited = signature ? [orm.insert(trail).values({ ...signature, kind, name, value })] : [];
          await orm.batch([this.#writing({ kind, name, value }), ...audited]);
          this.#watchers.tell(kind);
          return value;
        }),
      watch: (listener) => this.#watchers.add(kind, listener),
      ageMs: () => 0,
    });
  }

  async audit({ kinds, name, beforeId, limit }: AuditSearch): Promise<AuditLine[]> {
    const sought = and(
      inArray(trail.kind, kinds),
      name === undefined ? undefined : eq(trail.name, name),
      beforeId === undefined ? undefined : lt(trail.id, beforeId),
    );
    return await this.#orm.select().from(trail).where(sought).orderBy(desc(trail.id)).limit(limit);
  }

  entries(): Promise<Stored[]> {
    return this.#orm.select().from(entries);
  }

  /** The oldest first. */
  linesAfter(id: number): Promise<AuditLine[]> {
    return this.#orm.select().from(trail).where(gt(trail.id, id)).orderBy(trail.id);
  }

  /** All or none, and with nobody told. */
  async load(changes: readonly Stored[]): Promise<void> {
    const [first, ...rest] = changes.map((change) => this.#writing(change));
    if (first) await this.#inTurn(() => this.#orm.batch([first, ...rest]));
  }

  async copyTo(path: string): Promise<void> {
    this.#sqlite.prepare("VACUUM INTO ?").run(path);
  }

  async close(): Promise<void> {
    await this.#inTurn(() => this.#sqlite.isOpen && this.#sqlite.close());
  }

  #writing({ kind, name, value }: Stored): BatchItem<"sqlite"> {
    if (value === null)
      return this.#orm.delete(entries).where(and(eq(entries.kind, kind), eq(entries.name, name)));
    const replace = { target: [entries.kind, entries.name], set: { value } };
    return this.#orm.insert(entries).values({ kind, name, value }).onConflictDoUpdate(replace);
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
