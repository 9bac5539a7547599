import { setTimeout } from "node:timers/promises";
import type { Check } from "../model/mod.ts";
import type { Pace } from "./examiner.ts";
import { type Inspected, Inspection } from "./inspection.ts";
import { Liaison } from "./liaison.ts";
import type { CheckResult } from "./result.ts";

/** The share of the time that each pace takes, and what it may save up, so that a small warehouse is examined at once. */
const BUDGETS = {
  // On a busy machine a turn mostly waits, and a small share would put results off for minutes.
  overdue: { share: 1 / 4, savingsMaxMs: 60_000 },
  prompt: { share: 1 / 50, savingsMaxMs: 3000 },
  // Idle is to be under 1%. A sink may put two cores on a query, and the garbage collector wakes after each.
  routine: { share: 1 / 400, savingsMaxMs: 500 },
};
const TICK_MS = 1000;

/** Runs a model's checks for as long as the warehouse runs, paced by what they cost. */
export class Inspector {
  readonly #closed = new AbortController();
  readonly #inspections: readonly Inspection[];
  /** What each has cost lately. The cheapest goes next, so that a long sweep holds no other check back. */
  readonly #spentMs = new Map<Inspection, number>();
  readonly #creditMs = { overdue: Infinity, prompt: Infinity, routine: Infinity };
  readonly #liaison: Liaison;
  #followed: unknown;
  #running: Promise<unknown> | undefined;

  constructor(
    checks: readonly Check[],
    private readonly warehouse: Inspected,
  ) {
    const hindrance = (): string | null =>
      warehouse.hindrance() ??
      (warehouse.bulletin()?.leads === false ? "The leading process has not reported on it" : null);
    this.#inspections = checks.map(
      (check) => new Inspection(check, { ...warehouse, hindrance }, this.#closed.signal),
    );
    this.#liaison = new Liaison(this.#inspections, warehouse);
  }

  get results(): CheckResult[] {
    return this.#liaison.results;
  }

  start(): void {
    // A turn may wait long, and the group must hear of its results meanwhile.
    const works = [() => this.tick(), () => this.#liaison.tick()];
    if (this.#inspections.length > 0) this.#running ??= Promise.all(works.map((work) => this.#repeat(work)));
  }

  async tick(): Promise<void> {
    this.#follow();
    for (const pace of Object.keys(BUDGETS)) await this.#spend(pace as Pace);
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await this.#running;
  }

  #follow(): void {
    const runner = this.warehouse.runner();
    if (runner === this.#followed) return;
    this.#followed = runner;
    runner.onDelivered((tables) => {
      for (const inspection of this.#inspections) inspection.note(tables);
    });
  }

  /** Spends the share of one tick, and any savings. */
  async #spend(pace: Pace): Promise<void> {
    const { share, savingsMaxMs } = BUDGETS[pace];
    this.#creditMs[pace] = Math.min(savingsMaxMs, this.#creditMs[pace] + share * TICK_MS);
    const spentBy = (inspection: Inspection): number => this.#spentMs.get(inspection) ?? 0;
    while (this.#creditMs[pace] > 0 && !this.#closed.signal.aborted) {
      const due = this.#inspections.filter((inspection) => inspection.pace() === pace);
      const [next] = due.sort((a, b) => spentBy(a) - spentBy(b));
      if (!next) return;
      const [floorMs, costMs] = [spentBy(next), await next.turn()];
      // A check that had nothing to do earns no lead by it.
      for (const other of this.#inspections) this.#spentMs.set(other, Math.max(0, spentBy(other) - floorMs));
      this.#spentMs.set(next, costMs);
      this.#creditMs[pace] -= costMs;
    }
  }

  async #repeat(work: () => Promise<void>): Promise<void> {
    const { signal } = this.#closed;
    while (await setTimeout(TICK_MS, true, { signal }).catch(() => false)) await work();
  }
}
