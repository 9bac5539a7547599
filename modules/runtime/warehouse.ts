import type { Zone } from "../calendar/mod.ts";
import { distance, type Log } from "../ingestion/mod.ts";
import type { Model } from "../model/mod.ts";
import type { BatchMark, Sink } from "../olap/mod.ts";
import { Answers } from "../query/mod.ts";
import type { State, StateStore } from "../state/mod.ts";
import { Checkpoints, checkpointIn } from "./checkpoints.ts";
import { DEAD_LETTERS } from "./dead-letters.ts";
import { Intake } from "./intake.ts";
import { Pipeline } from "./pipeline.ts";
import { openState } from "./recovery.ts";
import { Runner } from "./runner.ts";

const MIB = 2 ** 20;
const RETENTION_CHECK_MS = 5000;

export interface WarehouseParts {
  readonly model: Model;
  readonly zone: Zone;
  readonly log: Log;
  readonly store: StateStore;
  readonly sink: Sink;
  /** The source databases to read. With none, the first that sends one of the model's tables. */
  readonly databases: readonly string[];
  readonly cacheBytesMax: number;
  readonly batchBytesMax?: number;
  readonly patienceMs?: number;
  readonly now: () => number;
}

/** A model running on a log, a state store and a sink, which it closes when it stops. */
export class Warehouse {
  readonly intake: Intake;
  readonly answers: Answers;
  readonly pipeline: Pipeline;
  readonly runner: Runner;
  /** Resolves once all that was acknowledged before this start can be queried. */
  readonly ready: Promise<void>;
  /** Resolves after `close`, and rejects if a part fails. Either way the parts are closed by then. */
  readonly stopped: Promise<void>;
  #isReady = false;

  private constructor(
    readonly parts: WarehouseParts,
    readonly state: State,
    last: BatchMark | null,
  ) {
    const { model, zone, log, store, sink, now, batchBytesMax = MIB, patienceMs = 10_000 } = parts;
    const checkpoints = new Checkpoints(state, store, now);
    const pipeline = new Pipeline(parts, state);
    const runner = new Runner({ log, sink, pipeline, checkpoints, batchBytesMax, now }, checkpointIn(state));
    const { decoder } = pipeline;
    this.pipeline = pipeline;
    this.runner = runner;
    this.intake = new Intake({
      model,
      log,
      decoder,
      taken: runner.taken,
      backlogBytesMax: batchBytesMax,
      patienceMs,
    });
    this.answers = new Answers(model, zone, sink, now);

    // A failed removal is tried again at the next check.
    const retention = setInterval(() => log.release(checkpoints.saved).catch(() => {}), RETENTION_CHECK_MS);
    this.stopped = runner.run(last).finally(async () => {
      this.#isReady = false;
      clearInterval(retention);
      await Promise.allSettled([log.close(), store.close(), sink.close()]);
    });
    this.ready = this.settled().then(() => {
      this.#isReady = true;
    });
    for (const outcome of [this.stopped, this.ready]) outcome.catch(() => {});
  }

  static async start(parts: WarehouseParts): Promise<Warehouse> {
    const { model, log, store, sink } = parts;
    await sink.prepare([...model.tables, DEAD_LETTERS]);
    const last = await sink.lastBatch();
    return new Warehouse(parts, await openState(store, log, last, parts.cacheBytesMax), last);
  }

  get isReady(): boolean {
    return this.#isReady;
  }

  /** Resolves once everything acknowledged so far can be queried. */
  async settled(): Promise<void> {
    await this.runner.settle(await this.parts.log.end());
  }

  /** Records that are acknowledged, but whose effect may not all be visible yet. */
  async lagRecords(): Promise<number> {
    return distance(this.runner.settledAt, await this.parts.log.end());
  }

  close(): Promise<void> {
    this.runner.stop();
    return this.stopped;
  }
}
