import type { Row } from "../model/mod.ts";
import { RESULT_ROWS_MAX } from "../query/mod.ts";

/** A glance at one subject is not worth counting them all. */
const MISSES_BEFORE_LOADING = 3;
/** They may be too many for one answer, or the sink may be down. */
const MISSES_AFTER_FAILURE = 10_000;

/** Gives the figures of these subjects, or of all, leaving out those that have no rows. */
export type Count = (subjects?: readonly string[]) => Promise<Map<string, Row>>;

/**
 * Every subject's figures on one list in one period, in memory, since a sink would scan the period for each.
 * It is never stale: a subject whose rows have changed is asked of the sink, until it has been counted again.
 */
export class Tally {
  #figures: Map<string, Row> | null = null;
  #changed = new Set<string>();
  /** Set while a count is under way, which covers these. */
  #recounting: ReadonlySet<string> | null = null;
  #missesToGo = MISSES_BEFORE_LOADING;

  constructor(private readonly count: Count) {}

  get changedCount(): number {
    return this.#changed.size;
  }

  /** To be called once the sink shows the change. */
  touch(subject: string): void {
    this.#changed.add(subject);
  }

  async of(subject: string): Promise<Row | undefined> {
    if (this.#figures && !this.#changed.has(subject) && !this.#recounting?.has(subject))
      return this.#figures.get(subject);
    const figures = await this.count([subject]);
    if (!this.#recounting && --this.#missesToGo <= 0) this.#recount();
    return figures.get(subject);
  }

  async #recount(): Promise<void> {
    const changed = this.#changed;
    [this.#recounting, this.#changed] = [changed, new Set()];
    try {
      const fresh = await this.count(this.#figures ? [...changed] : undefined);
      if (this.#figures) {
        for (const subject of changed) this.#figures.delete(subject);
        for (const [subject, figures] of fresh) this.#figures.set(subject, figures);
      } else this.#figures = fresh;
      if (this.#figures.size > RESULT_ROWS_MAX) this.#giveUp();
    } catch {
      this.#giveUp();
    }
    this.#recounting = null;
  }

  #giveUp(): void {
    this.#figures = null;
    this.#missesToGo = MISSES_AFTER_FAILURE;
  }
}
