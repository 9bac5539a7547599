import { distance, type Log, type Position, type Run } from "../ingestion/mod.ts";
import type { BatchMark, Sink, TableChanges } from "../olap/mod.ts";
import type { Checkpoint, Checkpoints } from "./checkpoints.ts";
import type { Pipeline } from "./pipeline.ts";
import { Progress } from "./progress.ts";

export interface RunnerParts {
  readonly log: Log;
  readonly sink: Sink;
  readonly pipeline: Pipeline;
  readonly checkpoints: Checkpoints;
  readonly batchBytesMax: number;
  readonly now: () => number;
}

/** Under load, a repair waits at least this long for its turn, so that several share a scan. */
const REPAIR_PAUSE_MS = 250;

/**
 * Runs batches: whatever the log has when the last is done, so small when idle and large under load.
 * The sink stores one batch while the next is computed.
 */
export class Runner {
  /** Taken from the log. */
  readonly taken: Progress;
  /** Visible to queries, repairs and all. */
  readonly settled: Progress;
  #batch: number;
  #delivery: Promise<void> = Promise.resolve();
  #behindSinceMs: number | null = null;
  #nextRepairMs = 0;
  #wake = Promise.withResolvers<void>();
  #stopping = false;

  constructor(
    private readonly parts: RunnerParts,
    start: Checkpoint,
  ) {
    this.#batch = start.batch;
    this.taken = new Progress(start.position);
    this.settled = new Progress(parts.pipeline.repairs.oldestAt ?? start.position);
    parts.log.onAppend(() => {
      this.#behindSinceMs ??= parts.now();
      this.#wake.resolve();
    });
  }

  /** The age of the oldest record that is acknowledged but not yet in the sink. */
  get lagMs(): number {
    return this.#behindSinceMs === null ? 0 : Math.max(0, this.parts.now() - this.#behindSinceMs);
  }

  get batches(): number {
    return this.#batch;
  }

  /** Resolves after `stop`, and rejects if a part fails. `last` is the sink's last batch. */
  async run(last: BatchMark | null): Promise<void> {
    try {
      if (last && last.number > this.#batch) await this.#recover(last);
      while (!this.#stopping) await this.#step();
      await this.#delivery;
      await this.parts.checkpoints.flush(this.#delivery);
    } catch (error) {
      this.#fail(error);
      await this.#delivery.catch(() => {});
      throw error;
    }
    this.#fail(new Error("Freshet is shutting down"));
  }

  stop(): void {
    this.#stopping = true;
    this.#wake.resolve();
  }

  /** The state is behind the sink: catch up in silence, then write the last batch again, as it may be there in part. */
  async #recover(last: BatchMark): Promise<void> {
    const { log, pipeline, checkpoints, batchBytesMax } = this.parts;
    while (distance(this.taken.position, last.from) > 0) {
      if (this.#stopping) return;
      const { entries, to } = await log.read(this.taken.position, {
        bytesMax: batchBytesMax,
        until: last.from,
      });
      await pipeline.replay(entries, this.taken.position);
      this.taken.advance(to);
      checkpoints.advance(this.#batch, to);
      await checkpoints.tend(this.#delivery);
    }
    this.#batch = last.number - 1;
    await this.#process(await log.read(last.from, { bytesMax: Infinity, until: last.to }));
  }

  async #step(): Promise<void> {
    const { log, pipeline, checkpoints, batchBytesMax, now } = this.parts;
    this.#wake = Promise.withResolvers();
    const run = await log.read(this.taken.position, { bytesMax: batchBytesMax });
    const idle = distance(this.taken.position, run.to) === 0;
    if (!idle) await this.#process(run);
    if (pipeline.repairs.pending > 0 && (idle || now() >= this.#nextRepairMs)) await this.#repair();
    else if (idle) await this.#sleep();
    await checkpoints.tend(this.#delivery);
  }

  async #process({ entries, to }: Run): Promise<void> {
    const from = this.taken.position;
    this.taken.advance(to);
    await this.#deliver(from, await this.parts.pipeline.run(entries, from), entries.at(-1)?.receivedMs);
  }

  async #repair(): Promise<void> {
    const { sink, pipeline, checkpoints, now } = this.parts;
    await this.#delivery;
    const beganMs = now();
    const tables = await pipeline.repair(sink);
    const { position } = this.taken;
    if (tables.length > 0) await this.#deliver(position, tables);
    else {
      checkpoints.advance(this.#batch, position);
      this.settled.advance(pipeline.repairs.oldestAt ?? position);
    }
    // Repairs take at most half the time while there is input.
    this.#nextRepairMs = now() + Math.max(REPAIR_PAUSE_MS, now() - beganMs);
  }

  /** Starts the sink on a batch, once it has the one before. */
  async #deliver(from: Position, tables: readonly TableChanges[], newestMs?: number): Promise<void> {
    const { log, sink, pipeline, checkpoints } = this.parts;
    const mark = { number: ++this.#batch, from, to: this.taken.position };
    const settled = pipeline.repairs.oldestAt ?? mark.to;
    await this.#delivery;
    checkpoints.advance(mark.number, mark.to);
    this.#delivery = sink.write(mark, tables).then(async () => {
      const caughtUp = distance(mark.to, await log.end()) === 0;
      this.#behindSinceMs = caughtUp ? null : Math.max(newestMs ?? 0, this.#behindSinceMs ?? 0);
      this.settled.advance(settled);
    });
    this.#delivery.catch(() => this.#wake.resolve());
  }

  async #sleep(): Promise<void> {
    await this.#delivery;
    const { dueInMs } = this.parts.checkpoints;
    const timer = dueInMs === null ? undefined : setTimeout(this.#wake.resolve, dueInMs);
    if (!this.#stopping) await this.#wake.promise;
    clearTimeout(timer);
  }

  #fail(error: unknown): void {
    this.taken.fail(error);
    this.settled.fail(error);
  }
}
