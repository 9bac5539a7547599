import { and, desc, eq, gt, inArray, lt, sql } from "drizzle-orm";
import type { MySql2Database } from "drizzle-orm/mysql2";
import type { AuditLine, AuditSearch, Signature, Stored } from "../../control/mod.ts";
import type { Database } from "../server/database.ts";
import { WRITING } from "./set-up.ts";
import { keyOf, type Tables } from "./tables.ts";

/** Requests may be waiting on a glance. */
export const PATIENCE_MS = { glance: 2000, usual: 6000, bulk: 120_000 };
/** The server cuts off a process that stalls while it has the lock, before the others' patience ends. */
const STALL_SECONDS_MAX = 4;
const ROWS_PER_STATEMENT = 500;

export interface Writes {
  readonly entries: readonly Stored[];
  readonly lines: readonly (Stored & Signature)[];
}

/** Gives those of the entries that have ever been stored. */
export type LookUp = (sought: readonly Omit<Stored, "value">[]) => Promise<Stored[]>;

/** The namespace was dropped or replaced under a running process. To take it as empty would do away with the tokens. */
export class Vanished extends Error {}

/** The statements on one namespace. */
export class Store {
  constructor(
    private readonly database: Database,
    private readonly tables: Tables,
    private readonly namespace: string,
    readonly id: string,
  ) {}

  version(): Promise<number> {
    return this.database.borrow(PATIENCE_MS.glance, async (orm) => this.#versionIn(await this.#own(orm)));
  }

  async changesAfter(version: number): Promise<(Stored & { readonly version: number })[]> {
    const { entries } = this.tables;
    const later = and(eq(entries.namespace, this.namespace), gt(entries.version, version));
    const found = await this.database.borrow(version === 0 ? PATIENCE_MS.bulk : PATIENCE_MS.usual, (orm) =>
      orm.select().from(entries).where(later),
    );
    return found.map((row) => ({ ...storedOf(row), version: row.version }));
  }

  async audit({ kinds, name, beforeId, limit }: AuditSearch): Promise<AuditLine[]> {
    const { audit } = this.tables;
    const sought = and(
      eq(audit.namespace, this.namespace),
      inArray(audit.kind, kinds),
      name === undefined ? undefined : eq(audit.nameKey, keyOf(name)),
      beforeId === undefined ? undefined : lt(audit.id, beforeId),
    );
    const found = await this.database.borrow(PATIENCE_MS.usual, (orm) =>
      orm.select().from(audit).where(sought).orderBy(desc(audit.id)).limit(limit),
    );
    return found.map(({ id, atMs, by, reason, ...row }) => ({ id, atMs, by, reason, ...storedOf(row) }));
  }

  /** Nobody else writes to the namespace between the plan's look and its writes, which are stored all or none. */
  write(plan: (lookUp: LookUp) => Promise<Writes>, patienceMs = PATIENCE_MS.usual): Promise<void> {
    return this.database.borrow(patienceMs, async (orm) => {
      await orm.execute(sql`SET wait_timeout = ${STALL_SECONDS_MAX}`);
      await orm.transaction(async () => {
        const version = this.#versionIn(await this.#own(orm).for("update")) + 1;
        await this.#store(orm, await plan((sought) => this.#lookUp(orm, sought)), version);
      }, WRITING);
      await orm.execute(sql`SET wait_timeout = DEFAULT`);
    });
  }

  async #lookUp(orm: MySql2Database, sought: Parameters<LookUp>[0]): Promise<Stored[]> {
    const { entries } = this.tables;
    const found: Stored[] = [];
    for (const keys of slices(sought.map(({ kind, name }) => keyOf(kind, name)))) {
      const named = and(eq(entries.namespace, this.namespace), inArray(entries.key, keys));
      found.push(...(await orm.select().from(entries).where(named)).map(storedOf));
    }
    return found;
  }

  async #store(orm: MySql2Database, writes: Writes, version: number): Promise<void> {
    if (writes.entries.length === 0) return;
    const { namespace, tables } = this;
    const rowOf = ({ kind, name, value }: Stored) => ({
      namespace,
      kind,
      name,
      value: JSON.stringify(value),
    });
    const entries = writes.entries.map((its) => ({ ...rowOf(its), key: keyOf(its.kind, its.name), version }));
    const replace = { set: { value: sql`VALUES(value)`, version } };
    for (const rows of slices(entries))
      await orm.insert(tables.entries).values(rows).onDuplicateKeyUpdate(replace);
    const lines = writes.lines.map(({ atMs, by, reason, ...its }) => ({
      ...rowOf(its),
      nameKey: keyOf(its.name),
      atMs,
      by,
      reason,
    }));
    for (const rows of slices(lines)) await orm.insert(tables.audit).values(rows);
    await orm.update(tables.namespaces).set({ version }).where(eq(tables.namespaces.namespace, namespace));
  }

  #own(orm: MySql2Database) {
    const { namespaces } = this.tables;
    return orm.select().from(namespaces).where(eq(namespaces.namespace, this.namespace));
  }

  #versionIn([found]: { id: string; version: number }[]): number {
    if (found?.id === this.id) return found.version;
    throw new Vanished(
      `The namespace ${this.namespace} is no longer there: restore its tables, or restart Freshet`,
    );
  }
}

const storedOf = ({ kind, name, value }: { kind: string; name: string; value: string }): Stored => ({
  kind,
  name,
  value: JSON.parse(value),
});

function* slices<T>(all: readonly T[]): Generator<T[]> {
  for (let from = 0; from < all.length; from += ROWS_PER_STATEMENT)
    yield all.slice(from, from + ROWS_PER_STATEMENT);
}
