import { setTimeout } from "node:timers/promises";
import type { SimulatedRecord } from "../../modules/commerce/mod.ts";

const RECORDS_PER_SEND = 10_000;
const TICK_MS = 200;

export type Deliver = (source: string, lines: string) => Promise<unknown>;

/** Sends a simulated shop's records, in order of when they are due. */
export class Feed {
  sent = 0;
  #next: SimulatedRecord | undefined;

  constructor(
    private readonly records: Iterator<SimulatedRecord, unknown>,
    private readonly deliver: Deliver,
    private readonly signal: AbortSignal,
  ) {
    this.#next = this.#take();
  }

  /** Sends all that is due by then, as fast as it is taken, or up to a total of `countMax` records. */
  async sendUntil(timeMs: number, countMax = Infinity): Promise<void> {
    const isDue = (): boolean =>
      this.#next !== undefined && this.#next.sendAtMs <= timeMs && this.sent < countMax;
    while (isDue() && !this.signal.aborted) {
      const due: SimulatedRecord[] = [];
      for (; this.#next && isDue() && due.length < RECORDS_PER_SEND; this.sent++) {
        due.push(this.#next);
        this.#next = this.#take();
      }
      for (const [source, records] of Map.groupBy(due, ({ source }) => source)) {
        await this.deliver(source, records.map(({ line }) => `${line}\n`).join(""));
      }
    }
  }

  /** Sends each record as the clock reaches it, until the signal. */
  async follow(): Promise<void> {
    while (!this.signal.aborted) {
      await this.sendUntil(Date.now());
      await setTimeout(TICK_MS);
    }
  }

  #take(): SimulatedRecord | undefined {
    const { done, value } = this.records.next();
    return done ? undefined : value;
  }
}
