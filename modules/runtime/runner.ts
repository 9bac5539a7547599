import { distance, type Log, type Position, type Run, sizeOf } from "../ingestion/mod.ts";
import type { BatchMark, Sink, TableChanges } from "../olap/mod.ts";
import type { Checkpoint, Checkpoints } from "./checkpoints.ts";
import { Deliveries, type Input } from "./deliveries.ts";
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

/** Unless someone waits for it, a repair begins this long after the last, so that many changes share a search. */
const REPAIR_PAUSE_MS = 500;

/**
 * Runs batches: whatever the log has when the last is done, so small when idle and large under load.
 * The sink stores batches, and searches for rows to repair, while later batches are computed.
 */
export class Runner {
  /** Taken from the log. */
  readonly taken: Progress;
  readonly #deliveries: Deliveries;
  /** Visible to queries, repairs and all. */
  readonly #settled: Progress;
  #batch: number;
  #nextRepairMs = 0;
  #wake = Promise.withResolvers<void>();
  #stopping = false;
  #failure: { readonly error: unknown } | null = null;

  constructor(
    private readonly parts: RunnerParts,
    start: Checkpoint,
  ) {
    this.#batch = start.batch;
    this.taken = new Progress(start.position);
    this.#settled = new Progress(parts.pipeline.repairs.oldestAt ?? start.position);
    this.#deliveries = new Deliveries(parts.sink, parts.log, parts.now);
    parts.log.onAppend(() => this.#wake.resolve());
  }

  get batches(): number {
    return this.#batch;
  }

  /** The age of the oldest acknowledged record whose effect may not all be visible. */
  get lagMs(): number {
    return Math.max(this.#deliveries.lagMs, this.parts.pipeline.repairs.ageMs);
  }

  get settledAt(): Position {
    return this.#settled.position;
  }

  /** Resolves once all of the log before this position can be queried. */
  settle(position: Position): Promise<void> {
    this.#wake.resolve();
    return this.#settled.reached(position);
  }

  /** Resolves after `stop`, and rejects if a part fails. `last` is the sink's last batch. */
  async run(last: BatchMark | null): Promise<void> {
    let ending: unknown = new Error("Freshet is shutting down");
    try {
      if (last && last.number > this.#batch) await this.#recover(last);
      while (!this.#stopping) await this.#step();
      if (this.#failure) throw this.#failure.error;
      await this.#deliveries.all;
      await this.parts.checkpoints.flush(this.#deliveries.all);
    } catch (error) {
      ending = error;
      throw error;
    } finally {
      this.#stopping = true;
      this.taken.fail(ending);
      this.#settled.fail(ending);
    }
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
      // One at a time: the sink may have seen a dimension between any two, and what it saw must be marked for repair.
      for (const entry of entries) await pipeline.run([entry], this.taken.position);
      this.taken.advance(to);
      checkpoints.advance(this.#batch, to);
      await checkpoints.tend(this.#deliveries.all);
    }
    this.#batch = last.number - 1;
    await this.#process(await log.read(last.from, { bytesMax: Infinity, until: last.to }));
  }

  async #step(): Promise<void> {
    const { log, pipeline, checkpoints, batchBytesMax } = this.parts;
    this.#wake = Promise.withResolvers();
    const run = await log.read(this.taken.position, { bytesMax: batchBytesMax });
    const idle = distance(this.taken.position, run.to) === 0;
    if (!idle) await this.#process(run);
    if (pipeline.repairs.stage === "found") await this.#finishRepair();
    if (this.#repairDueInMs === 0)
      this.#watch(pipeline.repairs.search(this.parts.sink, this.#deliveries.all), () => this.#wake.resolve());
    await checkpoints.tend(this.#deliveries.all);
    if (idle) await this.#sleep(Math.min(checkpoints.dueInMs, this.#repairDueInMs));
  }

  get #repairDueInMs(): number {
    const { stage } = this.parts.pipeline.repairs;
    if (stage !== "new" && stage !== "unfinished") return Infinity;
    return stage === "unfinished" || this.#settled.isAwaited
      ? 0
      : Math.max(0, this.#nextRepairMs - this.parts.now());
  }

  async #process({ entries, to }: Run): Promise<void> {
    const from = this.taken.position;
    this.taken.advance(to);
    const bytes = entries.reduce((sum, entry) => sum + sizeOf(entry), 0);
    await this.#deliver(from, await this.parts.pipeline.run(entries, from), {
      bytes,
      newestMs: entries.at(-1)?.receivedMs ?? 0,
    });
  }

  async #finishRepair(): Promise<void> {
    const tables = await this.parts.pipeline.repair();
    this.#nextRepairMs = this.parts.now() + REPAIR_PAUSE_MS;
    if (tables.length > 0) await this.#deliver(this.taken.position, tables, { bytes: 0, newestMs: 0 });
    else this.#advanceOnceDelivered();
  }

  async #deliver(from: Position, tables: readonly TableChanges[], input: Input): Promise<void> {
    await this.#deliveries.send({ number: ++this.#batch, from, to: this.taken.position }, tables, input);
    this.#advanceOnceDelivered();
  }

  #advanceOnceDelivered(): void {
    const { position } = this.taken;
    const settled = this.parts.pipeline.repairs.oldestAt ?? position;
    this.parts.checkpoints.advance(this.#batch, position);
    this.#watch(this.#deliveries.all, () => this.#settled.advance(settled));
  }

  /** Work that goes on beside the loop, whose failure ends it. */
  #watch(work: Promise<void>, done: () => void): void {
    work.then(done, (error: unknown) => {
      if (!this.#stopping) this.#failure = { error };
      this.stop();
    });
  }

  async #sleep(atMostMs: number): Promise<void> {
    const timer = atMostMs === Infinity ? undefined : setTimeout(this.#wake.resolve, atMostMs);
    if (!this.#stopping) await this.#wake.promise;
    clearTimeout(timer);
  }
}
