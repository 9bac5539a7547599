import { distance, type Log, type Position } from "../ingestion/mod.ts";
import type { BatchMark, Sink, TableChanges } from "../olap/mod.ts";

/** Enough to keep computing while the sink pauses to tidy its files. */
const RECORDS_IN_FLIGHT_MAX = 150_000;

/** The batches on their way into the sink, and how far that leaves queries behind the log. */
export class Deliveries {
  /** Resolves once the sink has every batch sent so far. Once it rejects, it always will. */
  all: Promise<void> = Promise.resolve();
  readonly #inFlight: { readonly from: Position; readonly delivered: Promise<void> }[] = [];
  #behindSinceMs: number | null = null;

  constructor(
    private readonly sink: Sink,
    private readonly log: Log,
    private readonly now: () => number,
  ) {
    log.onAppend(() => {
      this.#behindSinceMs ??= now();
    });
  }

  /** The age of the oldest record that is acknowledged but not yet in the sink, or a little more. */
  get lagMs(): number {
    return this.#behindSinceMs === null ? 0 : Math.max(0, this.now() - this.#behindSinceMs);
  }

  /** Resolves once the sink has begun on the batch. `newestMs` is when its last record arrived. */
  async send(mark: BatchMark, tables: readonly TableChanges[], newestMs = 0): Promise<void> {
    for (let [oldest] = this.#inFlight; oldest; [oldest] = this.#inFlight) {
      const room = this.#inFlight.length < this.sink.writesInFlightMax;
      if (room && distance(oldest.from, mark.from) < RECORDS_IN_FLIGHT_MAX) break;
      await oldest.delivered;
    }
    this.all = Promise.all([this.all, this.sink.write(mark, tables)]).then(async () => {
      const caughtUp = distance(mark.to, await this.log.end()) === 0;
      this.#behindSinceMs = caughtUp ? null : Math.max(newestMs, this.#behindSinceMs ?? 0) || null;
      this.#inFlight.shift();
    });
    this.#inFlight.push({ from: mark.from, delivered: this.all });
  }
}
