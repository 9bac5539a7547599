import { reasonOf } from "../../links/mod.ts";
import { Bell } from "../bell.ts";
import { type Copy, newCopy, type Progress } from "../progress.ts";
import { isDown } from "../server/database.ts";
import { copyRows, type JobParts, sweepRows } from "./jobs.ts";

const IDLE_MS = 1000;
const RETRY_MS = 2000;
/** Sweeps and repairs that come again and again take at most this share of the time, and leave this pause. */
const REPEAT_SHARE = 0.1;
const REPEAT_PAUSE_MS = 5000;

export interface CopierParts extends JobParts {
  readonly progress: Progress;
  readonly rowsEstimated: (table: string) => number;
  isWanted(table: string): boolean;
  warn(message: string): void;
}

/** Pays what the tables are owed, one at a time, while the binlog is followed beside it. */
export class Copier {
  readonly bell: Bell;
  /** Why a table's last attempt failed. */
  readonly failures = new Map<
    string,
    { readonly reason: string; readonly untilMs: number; readonly count: number }
  >();
  /** For each table whose last debt was a sweep or a repair, when it may have another. */
  readonly #restsUntilMs = new Map<string, number>();
  /** For each copy, when it came to be owed. Rows must be dated after the changes that were missed. */
  readonly #sinceMs = new WeakMap<Copy, number>();

  /** For each table, when the last debt that has been paid in full was owed. */
  readonly #paidMs = new Map<string, number>();

  constructor(private readonly parts: CopierParts) {
    this.bell = new Bell(parts.signal);
  }

  /** Tables with work that is under way or to come. */
  get pending(): string[] {
    const { progress, outlet, isWanted } = this.parts;
    const owed = [...progress.debts].filter(
      ([table, { debt }]) => debt === "snapshot" || outlet.knows(table),
    );
    return [...new Set([...progress.copies.keys(), ...owed.map(([table]) => table)])].filter(isWanted);
  }

  /** Whether these have had all that they were owed by then. Somebody is waiting, so nothing of theirs is put off. */
  hasPaid(tables: readonly string[], owedByMs: number): boolean {
    const unpaid = this.pending.filter(
      (table) => tables.includes(table) && (this.#paidMs.get(table) ?? 0) < owedByMs,
    );
    for (const table of unpaid) if (this.#restsUntilMs.delete(table)) this.bell.ring();
    return unpaid.length === 0;
  }

  async run(): Promise<never> {
    for (;;) {
      const table = this.#next();
      if (table === undefined) await this.bell.heard(IDLE_MS);
      else await this.#attempt(table);
    }
  }

  /** The model's own tables first, and of those the small ones, which are mostly the dimensions that facts look for. */
  #next(): string | undefined {
    const { outlet, rowsEstimated } = this.parts;
    const known = new Set(outlet.declared.map(({ spec }) => spec.name));
    const due = this.pending.filter(
      (table) =>
        performance.now() >= (this.failures.get(table)?.untilMs ?? 0) &&
        (this.#isDue(table) || this.parts.progress.copies.has(table)),
    );
    const rank = (table: string): number => (known.has(table) ? Number(!this.#isDue(table)) : 2);
    return due.sort((a, b) => rank(a) - rank(b) || rowsEstimated(a) - rowsEstimated(b))[0];
  }

  /** A repair waits for the copy that is under way, or a table that always needs one would never be read to its end. */
  #isDue(table: string): boolean {
    const { progress, outlet } = this.parts;
    const debt = progress.debts.get(table)?.debt;
    if (debt === "snapshot") return true;
    if (!debt || !outlet.knows(table) || (debt === "repair" && progress.copies.has(table))) return false;
    return performance.now() >= (this.#restsUntilMs.get(table) ?? 0);
  }

  async #attempt(table: string): Promise<void> {
    const beganMs = performance.now();
    try {
      await (this.#isDue(table) ? this.#pay(table) : this.#copy(table));
      this.failures.delete(table);
      const pauseMs = Math.max(REPEAT_PAUSE_MS, (performance.now() - beganMs) / REPEAT_SHARE);
      if (this.#restsUntilMs.has(table)) this.#restsUntilMs.set(table, performance.now() + pauseMs);
    } catch (error) {
      if (isDown(error) || this.parts.signal.aborted) throw error;
      const count = (this.failures.get(table)?.count ?? 0) + 1;
      // A first failure may only have met an ALTER.
      if (count > 1) this.parts.warn(`Cannot read ${table}, and will try again: ${reasonOf(error)}`);
      this.failures.set(table, {
        reason: reasonOf(error),
        untilMs: performance.now() + RETRY_MS * Math.min(count, 30),
        count,
      });
    }
  }

  async #pay(table: string): Promise<void> {
    const { progress, outlet } = this.parts;
    const owed = progress.debts.get(table);
    if (!owed) return;
    const beganAtMs = Date.now();
    const declarations = outlet.declarationsOf(table);
    for (const declared of declarations) await sweepRows(this.parts, declared, owed.sinceMs);
    const again = progress.debts.get(table);
    progress.debts.delete(table);
    if (again && again !== owed) progress.debts.set(table, { ...again, owedAtMs: beganAtMs });
    // The log may hold rows that are gone, which a route would bring back.
    if (declarations.length === 0) progress.owe(table, "sweep");
    if (owed.debt === "snapshot") this.#restsUntilMs.delete(table);
    else this.#restsUntilMs.set(table, 0);
    if (owed.debt === "sweep" && !progress.copies.has(table)) this.#paidMs.set(table, owed.sinceMs);
    if (owed.debt === "sweep") return;
    const copy = newCopy(owed.owedAtMs);
    this.#sinceMs.set(copy, owed.sinceMs);
    progress.copies.set(table, copy);
  }

  async #copy(table: string): Promise<void> {
    const { copies } = this.parts.progress;
    const copy = copies.get(table);
    if (!copy) return;
    const isCurrent = (): boolean => copies.get(table) === copy;
    const goesOn = (): boolean => isCurrent() && this.#next() === table && !this.#isDue(table);
    const sinceMs = this.#sinceMs.get(copy) ?? 0;
    if (!(await copyRows(this.parts, table, copy, { sinceMs, goesOn })) || !isCurrent()) return;
    copies.delete(table);
    this.#paidMs.set(table, sinceMs);
  }
}
