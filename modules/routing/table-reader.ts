import {
  distance,
  type Entry,
  type LogReader,
  type Position,
  type ReadLimits,
  type Run,
  sizeOf,
} from "../ingestion/mod.ts";
import { Unavailable } from "../links/mod.ts";
import { BATCH_BYTES_MAX, Progress } from "../runtime/mod.ts";
import { entriesOfTable } from "./table-filter.ts";

/** Every run costs a commit, so one that only passes other tables' records is given this seldom. */
const HOLD_MS = 5000;
/** How long one read looks for more of a table that is rare in the log. */
const SEARCH_MS = 200;

/** A follower of the log that gives one table's records. */
export class TableReader implements LogReader {
  /** Every record of the table before here has been given. */
  readonly searched = new Progress({});
  /** The runs with records that may not be queryable yet, and when the first record of each arrived. */
  #given: { readonly to: Position; readonly sinceMs: number }[] = [];
  #unsearchedSinceMs: number | null;
  /** Nothing of the table lies between `from` and `searched`. It is held back until the timer has run. */
  #held: { readonly from: Position; timer: ReturnType<typeof setTimeout> | null } | null = null;
  readonly #listeners = new Set<() => void>();
  readonly #stopListening: () => void;

  constructor(
    private readonly log: LogReader,
    private readonly table: string,
    private readonly now: () => number,
  ) {
    this.#unsearchedSinceMs = now();
    this.#stopListening = log.onAppend(() => {
      this.#unsearchedSinceMs ??= now();
      this.#wake();
    });
  }

  /** All of the table that has been given lies before here. */
  get lastGiven(): Position {
    return this.#given.at(-1)?.to ?? {};
  }

  get knownEnd(): Position {
    return this.log.knownEnd;
  }

  /** How far queries are behind the log, if all that was given before `settled` can be queried. */
  lagAt(settled: Position): { readonly records: number; readonly ms: number } {
    this.#forgetBefore(settled);
    const [oldest] = this.#given;
    const records = distance(oldest ? settled : this.searched.position, this.knownEnd);
    const sinceMs = oldest?.sinceMs ?? this.#unsearchedSinceMs;
    return { records, ms: records === 0 || sinceMs === null ? 0 : Math.max(0, this.now() - sinceMs) };
  }

  async read(from: Position, limits: ReadLimits): Promise<Run> {
    const held = !limits.until && this.#held?.from === from ? this.#held : null;
    const { atEnd, ...run } = await this.#search(held ? this.searched.position : from, limits);
    const [first] = run.entries;
    if (first) this.#given.push({ to: run.to, sinceMs: first.receivedMs });
    if (distance(run.to, this.knownEnd) === 0) this.#unsearchedSinceMs = null;
    this.searched.advance(run.to);

    const isEmpty = atEnd && !limits.until && !first && !run.began && distance(from, run.to) > 0;
    if (isEmpty && held?.timer !== null) {
      if (!held) this.#hold(from);
      return { entries: [], to: from };
    }
    this.#letGo();
    return run;
  }

  end(): Promise<Position> {
    return this.log.end();
  }

  onAppend(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  release(before: Position): Promise<void> {
    this.#forgetBefore(before);
    return this.log.release(before);
  }

  close(): Promise<void> {
    this.#letGo();
    this.#stopListening();
    this.searched.fail(new Unavailable(`The route of ${this.table} has stopped`));
    return this.log.close();
  }

  async #search(from: Position, { bytesMax, until, whole }: ReadLimits): Promise<Run & { atEnd: boolean }> {
    const deadlineMs = until ? Infinity : performance.now() + SEARCH_MS;
    const entries: Entry[] = [];
    let began: Position | undefined;
    for (let at = from, bytes = 0; ; ) {
      const run = await this.log.read(at, { bytesMax: BATCH_BYTES_MAX, until, whole });
      for (const entry of entriesOfTable(run.entries, this.table)) {
        entries.push(entry);
        bytes += sizeOf(entry);
      }
      if (run.began) began = { ...run.began, ...began };
      const atEnd = distance(at, run.to) === 0 || distance(run.to, until ?? this.knownEnd) === 0;
      if (atEnd || bytes >= bytesMax || performance.now() > deadlineMs)
        return { entries, to: run.to, began, atEnd };
      at = run.to;
    }
  }

  #hold(from: Position): void {
    this.#letGo();
    const timer = setTimeout(() => {
      if (this.#held) this.#held.timer = null;
      this.#wake();
    }, HOLD_MS);
    this.#held = { from, timer };
  }

  #letGo(): void {
    clearTimeout(this.#held?.timer ?? undefined);
    this.#held = null;
  }

  #forgetBefore(position: Position): void {
    this.#given = this.#given.filter(({ to }) => distance(position, to) > 0);
  }

  #wake(): void {
    for (const listener of this.#listeners) listener();
  }
}
