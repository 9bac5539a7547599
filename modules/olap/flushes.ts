import { setTimeout } from "node:timers/promises";
import { type BatchMark, SHARDS_MAX, type TableChanges } from "./sink.ts";

/** The batches that are stored together. They are all a lone writer's, or all of shards. */
export interface Flush<Rows> {
  readonly rows: Rows;
  readonly marks: BatchMark[];
  /** The last batch of each shard. */
  readonly shards: Map<number, number>;
}

export interface FlushSteps<Rows> {
  noRows(): Rows;
  /** Adds a batch's rows, in the form in which they will be sent. */
  gather(rows: Rows, version: number, tables: readonly TableChanges[], shard: number | null): void;
  /** Durably replaces the marks that `lastBatches` gives. */
  record(marks: readonly BatchMark[]): Promise<void>;
  /** The highest version of a row must win. Gives how long to pause before the next flush. */
  store(flush: Flush<Rows>): Promise<number>;
}

/**
 * Writes for a sink without transactions. The batches that wait during one flush become the next. A lone writer's
 * marks are recorded before any of its rows, so that recovery knows what may be there in part.
 * Once one flush has failed, all later ones do.
 */
export class Flushes<Rows> {
  /** The one that has not begun. */
  #next: Flush<Rows> | null = null;
  #done: Promise<void> = Promise.resolve();
  #pauseUntilMs = 0;

  /** `recorded` is the number of the last batch that the sink has a mark of. */
  constructor(
    private readonly steps: FlushSteps<Rows>,
    private recorded: number,
  ) {}

  add(mark: BatchMark, tables: readonly TableChanges[]): Promise<void> {
    this.#gather(mark.number, tables, null).marks.push(mark);
    return this.#done;
  }

  addOfShard(shard: number, batch: number, tables: readonly TableChanges[]): Promise<void> {
    const { shards } = this.#gather(batch * SHARDS_MAX + shard, tables, shard);
    shards.set(shard, Math.max(batch, shards.get(shard) ?? 0));
    return this.#done;
  }

  /** Resolves when no flush is left, however they ended. */
  async drained(): Promise<void> {
    await this.#done.catch(() => {});
  }

  #gather(version: number, tables: readonly TableChanges[], shard: number | null): Flush<Rows> {
    if (!this.#next) {
      const next: Flush<Rows> = { rows: this.steps.noRows(), marks: [], shards: new Map() };
      this.#next = next;
      this.#done = this.#done.then(() => this.#run(next));
    }
    this.steps.gather(this.#next.rows, version, tables, shard);
    return this.#next;
  }

  async #run(flush: Flush<Rows>): Promise<void> {
    const pauseMs = this.#pauseUntilMs - performance.now();
    if (pauseMs >= 1) await setTimeout(pauseMs);
    this.#next = null;
    const last = flush.marks.at(-1)?.number ?? 0;
    // While recovery completes the recorded batches, the marks of the later ones must stay.
    if (last > this.recorded) await this.steps.record(flush.marks);
    this.recorded = Math.max(last, this.recorded);
    const nextPauseMs = await this.steps.store(flush);
    this.#pauseUntilMs = performance.now() + nextPauseMs;
  }
}
