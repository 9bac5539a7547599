import { setTimeout } from "node:timers/promises";
import { isBefore, type Reading } from "./place.ts";
import type { Server } from "./server.ts";

/** How long a transaction that is in the binlog is given to become visible. */
const COMMIT_MS = 1000;
const POLL_MS = 5;

/**
 * Dates reads without a lock. A transaction enters the binlog a moment before queries can see it, and a row
 * that was dated after it without showing it would win over it for good. An earlier date does no harm.
 */
export class Clock {
  #samples: { readonly takenMs: number; readonly reading: Reading }[] = [];

  constructor(private readonly server: Server) {}

  /** A place up to which later queries see everything, and which is past all that was logged by `sinceMs` of `performance.now`. */
  read(sinceMs: number): Promise<Reading> {
    return this.server.isMariaDb ? this.#ask() : this.#wait(sinceMs);
  }

  async #ask(): Promise<Reading> {
    const end = await this.server.end();
    for (let waitedMs = 0; ; waitedMs += POLL_MS) {
      const committed = await this.server.committed();
      if (!isBefore(committed, end) || waitedMs >= COMMIT_MS)
        return { ...committed, timeMs: await this.server.nowMs() };
      await setTimeout(POLL_MS);
    }
  }

  /** Takes the end of the binlog as it was a while ago, so only the first of a run of reads has to wait. */
  async #wait(sinceMs: number): Promise<Reading> {
    const takenMs = performance.now();
    const sample = { takenMs, reading: { ...(await this.server.end()), timeMs: await this.server.nowMs() } };
    this.#samples = [...this.#samples.filter((other) => other.takenMs > takenMs - 3 * COMMIT_MS), sample];
    const usable = this.#samples.filter((other) => other.takenMs >= sinceMs);
    const chosen = usable.findLast((other) => other.takenMs <= takenMs - COMMIT_MS) ?? usable[0] ?? sample;
    await setTimeout(Math.max(0, chosen.takenMs + COMMIT_MS - performance.now()));
    return chosen.reading;
  }
}
