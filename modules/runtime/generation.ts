import { setTimeout } from "node:timers/promises";
import pRetry from "p-retry";
import { type Provenance, provenanceIn } from "../dedup/mod.ts";
import { distance, type LogReader, type Position } from "../ingestion/mod.ts";
import { type Links, Unavailable } from "../links/mod.ts";
import { fullNameOf, type SourceTableSpec, type TableSchema } from "../model/mod.ts";
import type { BatchMark, Sink } from "../olap/mod.ts";
import { Answers } from "../query/mod.ts";
import { type State, StateLost, type StateStore } from "../state/mod.ts";
import { Checkpoints, checkpointIn } from "./checkpoints.ts";
import { DEAD_LETTERS } from "./dead-letters.ts";
import { memoOf } from "./memo.ts";
import { Pipeline, type PipelineOptions } from "./pipeline.ts";
import { openState } from "./recovery.ts";
import { Runner } from "./runner.ts";

export const BATCH_BYTES_MAX = 2 ** 20;
const RELEASE_EVERY_MS = 5000;
/** A store that loses its state again and again must not make a busy loop. */
const RESTORE_PAUSE_MS = 500;
/** How long a start waits for tables that may be hours behind their log. */
const CATCH_UP_MS = 5000;

export interface GenerationParts extends PipelineOptions {
  readonly log: LogReader;
  readonly store: StateStore;
  readonly sink: Sink;
  readonly links: Links;
  readonly cacheBytesMax: number;
  readonly batchBytesMax?: number | undefined;
}

/** All that is made from the state, and is made again if the store loses that. */
export interface Engine {
  readonly state: State;
  readonly checkpoints: Checkpoints;
  readonly pipeline: Pipeline;
  readonly runner: Runner;
  readonly unfinished: readonly BatchMark[];
  /** Where the tables began to read the log, in the partitions that retention had shortened by then. */
  readonly beginnings: Position;
}

/** One model's state and tables, kept level with a log. It closes its reader, store and sink when it stops. */
export class Generation<Parts extends GenerationParts = GenerationParts> {
  readonly answers: Answers;
  /** Resolves after `close`, and rejects if a part fails. Either way the parts are closed by then. */
  readonly stopped: Promise<void>;
  #engine: Engine;
  /** Resolves once a lost state's engine has been replaced. */
  #restored = Promise.withResolvers<void>();
  #closing = false;
  #running = true;

  protected constructor(
    readonly parts: Parts,
    engine: Engine,
  ) {
    const { model, zone, log, store, sink, now } = parts;
    this.#engine = engine;
    this.answers = new Answers(model, zone, sink, now);
    // A failed release is tried again at the next.
    const release = async (): Promise<void> => {
      if (this.mayRelease) await log.release(this.#engine.checkpoints.saved).catch(() => {});
    };
    const releases = setInterval(release, RELEASE_EVERY_MS);
    this.stopped = this.#run().finally(async () => {
      this.#running = false;
      clearInterval(releases);
      await release();
      await Promise.allSettled([log.close(), store.close(), sink.close()]);
    });
    this.stopped.catch(() => {});
  }

  get isRunning(): boolean {
    return this.#running;
  }

  get state(): State {
    return this.#engine.state;
  }

  get pipeline(): Pipeline {
    return this.#engine.pipeline;
  }

  get runner(): Runner {
    return this.#engine.runner;
  }

  get deadLetters(): TableSchema {
    return this.parts.deadLetters ?? DEAD_LETTERS;
  }

  /** What every answer from these tables must say. */
  get warnings(): readonly string[] {
    return [];
  }

  /** The age of the oldest acknowledged record whose effect may not all be visible. */
  get lagMs(): number {
    return this.runner.lagMs;
  }

  /** Records that are acknowledged, but whose effect may not all be visible yet. */
  get lagRecords(): number {
    return distance(this.runner.settledAt, this.parts.log.knownEnd);
  }

  /** Resolves once everything acknowledged so far can be queried. */
  async settled(): Promise<void> {
    await this.settledAt(await this.parts.log.end());
  }

  /** The key of every row of a source table that has been seen so far, deleted or not, as `keyOf` writes it. */
  async *sourceKeys(table: SourceTableSpec): AsyncGenerator<string[]> {
    await this.settled();
    await this.#despiteLoss((runner) => runner.save());
    yield* this.parts.store.keys(fullNameOf(table));
  }

  /** Where each of these rows of a source table came from. */
  async provenanceOf(table: SourceTableSpec, keys: readonly string[]): Promise<Provenance[]> {
    if (keys.length === 0) return [];
    await this.#despiteLoss((runner) => runner.save());
    return provenanceIn(this.parts.store, table, keys);
  }

  close(): Promise<void> {
    this.#closing = true;
    this.runner.stop();
    return this.stopped;
  }

  protected get mayRelease(): boolean {
    return true;
  }

  protected settledAt(position: Position): Promise<void> {
    return this.#despiteLoss((runner) => runner.settle(position));
  }

  /** Resolves once all that is acknowledged can be queried, or after a while once the tables are at least whole. */
  protected caughtUp(): Promise<void> {
    const impatient = setTimeout(CATCH_UP_MS, null, { ref: false }).then(() => this.#recovered());
    return Promise.race([this.#despiteOutage(() => this.settled()), impatient]);
  }

  /** Resolves once no batch from before this start is left in part. */
  #recovered(): Promise<void> {
    return this.settledAt(this.#engine.unfinished.at(-1)?.to ?? {});
  }

  async #despiteLoss(wait: (runner: Runner) => Promise<void>): Promise<void> {
    for (;;) {
      const restored = this.#restored.promise;
      try {
        return await wait(this.runner);
      } catch (error) {
        if (!(error instanceof StateLost)) throw error;
        await Promise.race([restored, this.stopped.then(() => Promise.reject(error))]);
      }
    }
  }

  #despiteOutage<T>(work: () => Promise<T>): Promise<T> {
    const shouldRetry = ({ error }: { error: Error }): boolean =>
      error instanceof Unavailable && this.#running && !this.#closing;
    return pRetry(work, { retries: Infinity, factor: 1, minTimeout: RESTORE_PAUSE_MS, shouldRetry });
  }

  async #run(): Promise<void> {
    for (let lost = false; !this.#closing; lost = true) {
      try {
        if (lost) await this.#restore();
        return await this.runner.run(this.#engine.unfinished);
      } catch (error) {
        // What could not be saved is in the log.
        if (error instanceof Unavailable && this.parts.links.haveGivenUp) return;
        if (!(error instanceof StateLost)) throw error;
        this.parts.links.notices.warn(`${error.message}. Restoring it from the log`);
      }
    }
  }

  async #restore(): Promise<void> {
    // Once the store is claimed again, it would take a save from the old engine as if nothing were missing.
    await Promise.all([
      this.runner.delivered,
      this.#engine.checkpoints.drained(),
      setTimeout(RESTORE_PAUSE_MS),
    ]);
    await this.parts.store.claim();
    this.#engine = await this.#despiteOutage(() => startEngine(this.parts));
    if (this.#closing) this.runner.stop();
    this.#restored.resolve();
    this.#restored = Promise.withResolvers();
  }
}

export async function startEngine(parts: GenerationParts): Promise<Engine> {
  const { model, log, store, sink, links, now, batchBytesMax = BATCH_BYTES_MAX } = parts;
  await sink.prepare([...model.tables, parts.deadLetters ?? DEAD_LETTERS]);
  const stored = await sink.lastBatches();
  const state = await openState(store, log, stored.at(-1), parts.cacheBytesMax);
  const marks = [...stored, ...(sink.announced?.() ?? [])];
  const last = marks.at(-1);
  const { beginnings } = memoOf(last);
  const start = checkpointIn(state);
  start.position = { ...beginnings, ...start.position };
  const checkpoints = new Checkpoints(state, store, now);
  const pipeline = new Pipeline(parts, state);
  const runner = new Runner(
    { log, sink, pipeline, checkpoints, links, batchBytesMax, now },
    start,
    memoOf(last),
  );
  return {
    state,
    checkpoints,
    pipeline,
    runner,
    unfinished: marks.filter(({ number }) => number > start.batch),
    beginnings,
  };
}
