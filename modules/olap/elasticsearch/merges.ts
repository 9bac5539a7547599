import { DAY_MS, HOUR_MS, type Zone } from "../../calendar/mod.ts";
import { type Notices, reasonOf } from "../../links/mod.ts";
import type { Parts } from "./parts.ts";

/** By the warehouse's own clock, when a shop is quietest. */
const MERGE_AT_MS = 3 * HOUR_MS;
const MERGE_TIMEOUT_MS = 6 * HOUR_MS;

/**
 * Each night, merges the index of every past period into one segment, which is smaller and quicker to search.
 * For an index that has not changed since, the server does nothing.
 */
export class NightlyMerges {
  readonly #stopping = new AbortController();
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly parts: Parts,
    private readonly zone: Zone,
    private readonly now: () => number,
    private readonly notices: Notices,
  ) {}

  start(): void {
    const { zone } = this;
    const nowMs = this.now();
    const on = (day: number): number => zone.fromWallClock(day * DAY_MS + MERGE_AT_MS);
    const today = zone.dayOf(nowMs);
    const dueMs = on(today) > nowMs ? on(today) : on(today + 1);
    this.#timer = setTimeout(() => this.#run(), dueMs - nowMs);
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#stopping.abort();
  }

  async #run(): Promise<void> {
    const { cluster, names, ledger, periods, indices } = this.parts;
    const { signal } = this.#stopping;
    for (const place of ledger.places.filter(({ period }) => periods.endsBy(period, this.now()))) {
      const index = names.index(place.table, place.period);
      try {
        await cluster.client.indices.forcemerge(
          { index, max_num_segments: 1 },
          { signal, requestTimeout: MERGE_TIMEOUT_MS },
        );
        // Until then the old segments stay on disk, and searches go on reading them.
        await indices.refresh([place]);
      } catch (error) {
        if (signal.aborted) return;
        this.notices.warn(`Cannot merge ${index}, and will try again tomorrow: ${reasonOf(error)}`);
      }
    }
    if (!signal.aborted) this.start();
  }
}
