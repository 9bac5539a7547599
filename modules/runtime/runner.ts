import { setTimeout as delay } from "node:timers/promises";
import { distance, type LogReader, type Position, type Run, sizeOf } from "../ingestion/mod.ts";
import { type Links, Unavailable } from "../links/mod.ts";
import type { BatchMark, TableChanges } from "../olap/mod.ts";
import type { Plan } from "../query/mod.ts";
import type { Checkpoint, Checkpoints } from "./checkpoints.ts";
import { Deliveries, type DeliveryListener, type Destination, type Input } from "./deliveries.ts";
import type { Expiry } from "./expiry.ts";
import { FORMAT_VERSION, type Memo, memoOf } from "./memo.ts";
import type { Pipeline } from "./pipeline.ts";
import { Progress } from "./progress.ts";

export interface RunnerParts {
  readonly log: LogReader;
  readonly sink: Destination;
  readonly links: Links;
  readonly pipeline: Pipeline;
  readonly checkpoints: Checkpoints;
  readonly expiry: Expiry;
  readonly batchBytesMax: number;
  readonly bytesInFlightMax: number;
  /** The least time from a small batch to the next. */
  readonly lingerMs: number;
  readonly now: () => number;
}

/**
 * Unless someone waits for it, a repair begins a while after the last, so that many changes share a search.
 * Under load a search is slow, and the pause grows with it.
 */
const REPAIR_PAUSE = { minMs: 500, maxMs: 5000, perSearchMs: 10 };
const NO_INPUT: Input = { bytes: 0, newestMs: 0 };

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
  readonly #lineage: string;
  #beginnings: Position;
  #batch: number;
  #saveAsked: PromiseWithResolvers<void> | null = null;
  #searchBeganMs = 0;
  #nextRepairMs = 0;
  #nextBatchMs = 0;
  #wake = Promise.withResolvers<void>();
  #stopping = false;
  #failure: { readonly error: unknown } | null = null;

  constructor(
    private readonly parts: RunnerParts,
    start: Checkpoint,
    last: Memo,
  ) {
    this.#batch = start.batch;
    this.#lineage = start.lineage;
    this.#beginnings = last.beginnings;
    this.taken = new Progress(start.position);
    this.#settled = new Progress(parts.pipeline.repairs.oldestAt ?? start.position);
    this.#deliveries = new Deliveries(
      parts.sink,
      parts.log,
      parts.now,
      start.position,
      parts.bytesInFlightMax,
    );
    Object.assign(parts.pipeline.routes.chosen, last.databases);
  }

  /** Resolves once the sink has every batch so far. */
  get delivered(): Promise<void> {
    return this.#deliveries.all;
  }

  /** Where the tables began to read the log, in the partitions that retention had shortened by then. */
  get beginnings(): Position {
    return this.#beginnings;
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

  /** Tells of each batch once the sink shows it, and before it counts as settled. Gives the way to stop. */
  onDelivered(listener: DeliveryListener): () => void {
    const { listeners } = this.#deliveries;
    listeners.add(listener);
    return () => listeners.delete(listener);
  }

  /** Resolves once all of the log before this position can be queried. */
  settle(position: Position): Promise<void> {
    this.#wake.resolve();
    return this.#settled.reached(position);
  }

  /** Ends the pause before the next repair, for one who waits elsewhere. */
  hurry(): void {
    if (this.parts.pipeline.repairs.stage !== "new") return;
    this.#nextRepairMs = 0;
    this.#wake.resolve();
  }

  /** Resolves once the store holds the state as it is now. */
  save(): Promise<void> {
    this.#saveAsked ??= Promise.withResolvers();
    this.#wake.resolve();
    return this.#saveAsked.promise;
  }

  /** Resolves after `stop`, and rejects if a part fails. `unfinished` are the sink's last batches that the state lacks. */
  async run(unfinished: readonly BatchMark[]): Promise<void> {
    let ending: unknown = new Unavailable("Freshet is shutting down");
    const stopListening = this.parts.log.onAppend(() => {
      this.#deliveries.appended();
      this.#wake.resolve();
    });
    try {
      await this.#recover(unfinished);
      while (!this.#stopping) await this.#step();
      if (this.#failure) throw this.#failure.error;
      await this.#deliveries.all;
      await this.parts.checkpoints.flush(this.#deliveries.stored);
    } catch (error) {
      ending = error;
      throw error;
    } finally {
      this.#stopping = true;
      stopListening();
      this.#saveAsked ??= Promise.withResolvers();
      this.#saveAsked.promise.catch(() => {});
      this.#saveAsked.reject(ending);
      this.taken.fail(ending);
      this.#settled.fail(ending);
    }
  }

  stop(): void {
    this.#stopping = true;
    this.#wake.resolve();
  }

  /** The state is behind the sink: catch up in silence, then write the last batches again, as they may be there in part. */
  async #recover(unfinished: readonly BatchMark[]): Promise<void> {
    const { log, pipeline, checkpoints, batchBytesMax } = this.parts;
    const [first] = unfinished;
    if (!first) return;
    while (distance(this.taken.position, first.from) > 0) {
      if (this.#stopping) return;
      const from = this.taken.position;
      const { entries, to } = await log.read(from, { bytesMax: batchBytesMax, until: first.from });
      await pipeline.run(entries, from);
      this.taken.advance(to);
      checkpoints.advance(this.#batch, to);
      await checkpoints.tend(this.#deliveries.stored);
    }
    pipeline.repairs.inherit(memoOf(first).repairs);
    this.#batch = first.number - 1;
    for (const { to } of unfinished)
      await this.#process(await log.read(this.taken.position, { bytesMax: Infinity, until: to }));
    // A batch that read nothing may have been a repair, whose rows no replay gives again.
    if (unfinished.some(({ from, to }) => distance(from, to) === 0)) pipeline.repairs.makeThorough();
  }

  async #step(): Promise<void> {
    const { log, pipeline, checkpoints, expiry, batchBytesMax } = this.parts;
    const lingerMs = this.#nextBatchMs - performance.now();
    if (lingerMs >= 1) await delay(lingerMs);
    this.#wake = Promise.withResolvers();
    expiry.followClock();
    const run = await log.read(this.taken.position, { bytesMax: batchBytesMax });
    const idle = distance(this.taken.position, run.to) === 0;
    if (!idle) await this.#process(run);
    if (pipeline.repairs.stage === "found") await this.#finishRepair();
    if (!expiry.isDone) await this.#expire();
    if (this.#repairDueInMs === 0) this.#beginRepair();
    await checkpoints.tend(this.#deliveries.stored);
    if (this.#saveAsked) await this.#save(this.#saveAsked);
    if (idle) await this.#sleep(Math.min(checkpoints.dueInMs, this.#repairDueInMs, expiry.dueInMs));
  }

  async #expire(): Promise<void> {
    const { pipeline, checkpoints, expiry } = this.parts;
    const { position } = this.taken;
    const { stage, owed } = pipeline.repairs;
    // The rows of a search may be about to expire.
    if (this.#batch > 0 && stage !== "searching" && stage !== "found" && expiry.mayBeginAt(position)) {
      // An empty batch takes the horizons into the sink.
      await this.#deliver(position, owed, [], NO_INPUT);
      await checkpoints.flush(this.#deliveries.stored);
      await expiry.begin();
    }
    if (await expiry.step()) checkpoints.advance(this.#batch, position);
  }

  async #save(asked: PromiseWithResolvers<void>): Promise<void> {
    // Even with nothing new to save, a commit finds out whether the store still has the rest.
    this.parts.checkpoints.advance(this.#batch, this.taken.position);
    await this.parts.checkpoints.flush(this.#deliveries.stored);
    this.#saveAsked = null;
    asked.resolve();
  }

  get #repairDueInMs(): number {
    const { stage } = this.parts.pipeline.repairs;
    if (stage !== "new" && stage !== "unfinished") return Infinity;
    return stage === "unfinished" || this.#settled.isAwaited
      ? 0
      : Math.max(0, this.#nextRepairMs - this.parts.now());
  }

  async #process({ entries, to, began }: Run): Promise<void> {
    const from = this.taken.position;
    const { owed } = this.parts.pipeline.repairs;
    if (began) this.#beginnings = { ...began, ...this.#beginnings };
    this.taken.advance(to);
    const bytes = entries.reduce((sum, entry) => sum + sizeOf(entry), 0);
    if (2 * bytes < this.parts.batchBytesMax) this.#nextBatchMs = performance.now() + this.parts.lingerMs;
    const tables = await this.parts.pipeline.run(entries, from);
    await this.#deliver(from, owed, tables, { bytes, newestMs: entries.at(-1)?.receivedMs ?? 0 });
  }

  #beginRepair(): void {
    const { pipeline, sink, links, now } = this.parts;
    this.#searchBeganMs = now();
    const reader = { query: (plan: Plan) => sink.query(pipeline.horizons.narrow(plan)) };
    this.#watch(pipeline.repairs.search(reader, this.#deliveries.all, links.notices), () =>
      this.#wake.resolve(),
    );
  }

  async #finishRepair(): Promise<void> {
    const { owed } = this.parts.pipeline.repairs;
    const tables = await this.parts.pipeline.repair();
    const { minMs, maxMs, perSearchMs } = REPAIR_PAUSE;
    const nowMs = this.parts.now();
    this.#nextRepairMs =
      nowMs + Math.min(maxMs, Math.max(minMs, perSearchMs * (nowMs - this.#searchBeganMs)));
    if (tables.length > 0 || this.parts.pipeline.shuffle?.hasParcels)
      await this.#deliver(this.taken.position, owed, tables, NO_INPUT);
    else this.#advanceOnceDelivered();
  }

  async #deliver(
    from: Position,
    repairs: Memo["repairs"],
    tables: readonly TableChanges[],
    input: Input,
  ): Promise<void> {
    const databases = { ...this.parts.pipeline.routes.chosen };
    const memo: Memo = {
      format: FORMAT_VERSION,
      lineage: this.#lineage,
      beginnings: this.#beginnings,
      databases,
      repairs,
      horizons: Object.fromEntries(this.parts.pipeline.horizons.enforced),
    };
    const mark = { number: ++this.#batch, from, to: this.taken.position, memo };
    const parcels = this.parts.pipeline.shuffle?.seal(mark.number);
    await this.#deliveries.send({ mark, tables, parcels }, input);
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
