import { setTimeout } from "node:timers/promises";
import type { BatchMark } from "./sink.ts";

export interface FlushSteps<T> {
  /** Durably replaces the marks that `lastBatches` gives. */
  record(marks: readonly BatchMark[]): Promise<void>;
  /** Stores the batches, in which a later version of a row must win. Gives how long to pause before the next flush. */
  store(batches: readonly T[]): Promise<number>;
}

interface Flush<T> {
  readonly marks: BatchMark[];
  readonly batches: T[];
}

/**
 * Writes for a sink without transactions. The batches that wait during one flush become the next, whose
 * marks are recorded before any of its rows, so that recovery knows what may be there in part.
 */
export class Flushes<T> {
  /** The one that has not begun. */
  #next: Flush<T> | null = null;
  #done: Promise<void> = Promise.resolve();
  #pauseUntilMs = 0;

  /** `recorded` is the number of the last batch that the sink has a mark of. */
  constructor(
    private readonly steps: FlushSteps<T>,
    private recorded: number,
  ) {}

  /** The last batch of the flush that has not begun. A sink may add the next batch's rows to it. */
  get waiting(): T | undefined {
    return this.#next?.batches.at(-1);
  }

  /** Once one flush has failed, all later ones do. */
  add(mark: BatchMark, batch: T): Promise<void> {
    if (!this.#next) {
      const next: Flush<T> = { marks: [], batches: [] };
      this.#next = next;
      this.#done = this.#done.then(() => this.#run(next));
    }
    this.#next.marks.push(mark);
    this.#next.batches.push(batch);
    return this.#done;
  }

  /** Resolves when no flush is left, however they ended. */
  async drained(): Promise<void> {
    await this.#done.catch(() => {});
  }

  async #run({ marks, batches }: Flush<T>): Promise<void> {
    const pauseMs = this.#pauseUntilMs - performance.now();
    if (pauseMs >= 1) await setTimeout(pauseMs);
    this.#next = null;
    const last = marks.at(-1)?.number ?? 0;
    // While recovery completes the recorded batches, the marks of the later ones must stay.
    if (last > this.recorded) await this.steps.record(marks);
    this.recorded = Math.max(last, this.recorded);
    const nextPauseMs = await this.steps.store(batches);
    this.#pauseUntilMs = performance.now() + nextPauseMs;
  }
}
