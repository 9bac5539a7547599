import { setTimeout } from "node:timers/promises";
import type { Check } from "../model/mod.ts";
import { type Inspected, Inspection } from "./inspection.ts";
import type { CheckResult } from "./result.ts";

/** Checks take this share of the time. It is half of 1%, since a sink may put two cores on a query. */
const SHARE = 1 / 200;
/** What they may save up while there is nothing to do, so that a small warehouse is examined at once. */
const SAVINGS_MAX_MS = 500;
const TICK_MS = 1000;

/** Runs a model's checks for as long as the warehouse runs, paced by what they cost. */
export class Inspector {
  readonly #closed = new AbortController();
  readonly #inspections: readonly Inspection[];
  /** What each has cost lately. The cheapest goes next, so that a long sweep holds no other check back. */
  readonly #spentMs = new Map<Inspection, number>();
  #creditMs = SAVINGS_MAX_MS;
  #running: Promise<void> | undefined;

  constructor(checks: readonly Check[], warehouse: Inspected) {
    this.#inspections = checks.map((check) => new Inspection(check, warehouse, this.#closed.signal));
  }

  get results(): CheckResult[] {
    return this.#inspections.map(({ result }) => result);
  }

  start(): void {
    if (this.#inspections.length > 0) this.#running ??= this.#run();
  }

  /** Spends the share of one tick, and any savings. */
  async tick(): Promise<void> {
    this.#creditMs = Math.min(SAVINGS_MAX_MS, this.#creditMs + SHARE * TICK_MS);
    const spentBy = (inspection: Inspection): number => this.#spentMs.get(inspection) ?? 0;
    while (this.#creditMs > 0 && !this.#closed.signal.aborted) {
      const [next] = this.#inspections.filter(({ isDue }) => isDue).sort((a, b) => spentBy(a) - spentBy(b));
      if (!next) return;
      const [floorMs, costMs] = [spentBy(next), await next.turn()];
      // A check that had nothing to do earns no lead by it.
      for (const other of this.#inspections) this.#spentMs.set(other, Math.max(0, spentBy(other) - floorMs));
      this.#spentMs.set(next, costMs);
      this.#creditMs -= costMs;
    }
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await this.#running;
  }

  async #run(): Promise<void> {
    const { signal } = this.#closed;
    while (await setTimeout(TICK_MS, true, { signal }).catch(() => false)) await this.tick();
  }
}
