import { setTimeout } from "node:timers/promises";
import type { Zone } from "../calendar/mod.ts";
import type { Position } from "../ingestion/mod.ts";
import type { Enricher } from "../joins/mod.ts";
import { type Notices, Unavailable } from "../links/mod.ts";
import type { TableSchema, Value } from "../model/mod.ts";
import type { TableChanges } from "../olap/mod.ts";
import {
  ALWAYS,
  and,
  type Condition,
  isNull,
  or,
  type Page,
  type PageEnd,
  type PlanRunner,
  pageAfter,
  QueryError,
  wholeTable,
} from "../query/mod.ts";
import { type KeyOf, keyOf } from "../rows/mod.ts";
import type { State } from "../state/mod.ts";

/** For a longer page DuckDB may sort all the rows that are left, and so again for every page. */
const ROWS_PER_STEP = 5000;
const SEARCH_RETRY_MS = 2000;
/** Past this, a repair looks at every row of its time range rather than keep more values. */
const VALUES_MAX = 50_000;
/** The same for the copy that goes into the sink with each batch. */
const OWED_VALUES_MAX = 100;

/** Stored rows of one table that a dimension's change may have outdated. */
export interface Repair {
  readonly table: string;
  /** The lookup values to search for, by column. Null for all. */
  values: Record<string, string[]> | null;
  /** Null for all time. */
  sinceMs: number | null;
  /** The log is not wholly reflected in the sink past here until this repair is done. */
  readonly openedAt: Position;
  readonly openedMs: number;
  /** Rows that look right are written too, as an earlier owner's rewrite of them may still be on its way. */
  isThorough?: boolean;
}

/** A page of rows being read from the sink, while batches go on. */
interface Search {
  readonly enricher: Enricher;
  /** Rows that batches have written since. They have today's dimensions, and the page may have them as they were. */
  readonly overtaken: Set<string | null>;
  readonly keyOf: KeyOf;
  page: Page | null;
}

/** Rewrites facts whose dimension came or changed after them. The sink finds them, so no reverse index is kept. */
export class Repairs {
  /** Oldest first. Saved with the state; only the first is under way. */
  readonly #queue: Repair[];
  /** How far the first repair has come. After a restart it begins again. */
  #cursor: PageEnd | null = null;
  #search: Search | null = null;

  constructor(
    state: State,
    private readonly enrichers: readonly Enricher[],
    private readonly zone: Zone,
    private readonly now: () => number,
  ) {
    this.#queue = state.note<Repair[]>("repairs", []);
  }

  get pending(): number {
    return this.#queue.length;
  }

  get oldestAt(): Position | undefined {
    return this.#queue[0]?.openedAt;
  }

  get ageMs(): number {
    return Math.max(0, this.now() - (this.#queue[0]?.openedMs ?? Infinity));
  }

  get stage(): "none" | "new" | "searching" | "found" | "unfinished" {
    if (this.#search) return this.#search.page ? "found" : "searching";
    return this.#cursor ? "unfinished" : this.#queue.length > 0 ? "new" : "none";
  }

  /** A short copy of the queue, which covers at least the same rows. */
  get owed(): Repair[] {
    return this.#queue.map((repair) => {
      const count = Object.values(repair.values ?? {}).reduce((sum, { length }) => sum + length, 0);
      return { ...repair, values: count > OWED_VALUES_MAX ? null : structuredClone(repair.values) };
    });
  }

  /** The earliest time of a row of this table that may wait for a repair. */
  owedSinceMs(table: string): number {
    const owed = this.#queue.filter((repair) => repair.table === table);
    return Math.min(...owed.map(({ sinceMs }) => sinceMs ?? -Infinity));
  }

  /** Takes on the repairs that an earlier run owed. None may be under way. */
  inherit(repairs: readonly Repair[]): void {
    const known = new Set(this.#queue.map((repair) => JSON.stringify(repair)));
    this.#queue.unshift(...structuredClone(repairs).filter((repair) => !known.has(JSON.stringify(repair))));
  }

  makeThorough(): void {
    for (const repair of this.#queue) repair.isThorough = true;
  }

  mark(table: string, column: string, value: string, sinceMs: number, position: Position): void {
    let repair = this.#queue.findLast(
      (queued, at) => queued.table === table && (at > 0 || this.stage === "new"),
    );
    if (!repair) {
      repair = { table, values: {}, sinceMs, openedAt: position, openedMs: this.now() };
      this.#queue.push(repair);
    }
    repair.sinceMs =
      repair.sinceMs === null || sinceMs === -Infinity ? null : Math.min(repair.sinceMs, sinceMs);
    if (repair.values === null) return;
    repair.values[column] ??= [];
    if (repair.values[column].push(value) > VALUES_MAX) repair.values = null;
  }

  /** Reads the oldest repair's next rows, once `delivered` says that the sink has every batch made so far. */
  async search(sink: Pick<PlanRunner, "query">, delivered: Promise<void>, notices: Notices): Promise<void> {
    const [repair] = this.#queue;
    const enricher = this.enrichers.find(({ table }) => table.name === repair?.table);
    if (!repair || !enricher) return;
    const { table } = enricher;
    const search: Search = { enricher, overtaken: new Set(), keyOf: keyOf(table.key), page: null };
    this.#search = search;
    await delivered;
    try {
      const plan = { ...wholeTable(table, this.zone), where: marked(table, repair), limit: ROWS_PER_STEP };
      search.page = await pageAfter(this.#cursor, plan, sink);
    } catch (error) {
      // The sink is down, or short of memory for now. The repair stays owed, and shows as lag.
      if (!(error instanceof Unavailable || error instanceof QueryError)) throw error;
      if (error instanceof QueryError) {
        notices.warn(`Cannot find the rows of ${table.name} to repair, and will try again: ${error.message}`);
        // The sink may have refused the list of values.
        repair.values = null;
      }
      await setTimeout(SEARCH_RETRY_MS);
      this.#search = null;
    }
  }

  /** Must see every batch's changes. Events never change, so an earlier copy of one is as good. */
  notice({ table, changes }: TableChanges): void {
    const search = this.#search;
    if (search?.enricher.table !== table || table.events) return;
    for (const { before } of changes) if (before) search.overtaken.add(search.keyOf(before));
  }

  /** The changes that bring the rows found up to date. */
  async rewrite(): Promise<TableChanges[]> {
    if (!this.#search?.page) return [];
    const { enricher, overtaken, keyOf, page } = this.#search;
    this.#search = null;
    this.#cursor = page.end;
    const isThorough = this.#queue[0]?.isThorough ?? false;
    if (this.#cursor === null) this.#queue.shift();
    const stored = page.rows.filter((row) => !overtaken.has(keyOf(row)));
    return [{ table: enricher.table, changes: await enricher.redo(stored, isThorough) }];
  }
}

function marked({ time, columns }: TableSchema, { values, sinceMs }: Repair): Condition {
  const stored = (of: string, value: string): Value => {
    const kind = columns[of]?.kind;
    if (kind === "id" || kind === "text") return value;
    return kind === "hash" ? BigInt(value) : JSON.parse(value);
  };
  const among = Object.entries(values ?? {}).map(
    ([of, texts]): Condition => ({ test: "in", of, values: texts.map((text) => stored(of, text)) }),
  );
  const recent =
    time === null || sinceMs === null ? ALWAYS : or({ test: ">=", of: time, value: sinceMs }, isNull(time));
  return and(recent, values === null ? ALWAYS : or(...among));
}
