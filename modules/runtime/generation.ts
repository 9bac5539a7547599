import { setTimeout } from "node:timers/promises";
import pRetry from "p-retry";
import { type Provenance, provenanceIn } from "../dedup/mod.ts";
import { distance, type Position } from "../ingestion/mod.ts";
import { Unavailable } from "../links/mod.ts";
import { fullNameOf, type SourceTableSpec, type TableSchema } from "../model/mod.ts";
import { Answers, type PlanRunner } from "../query/mod.ts";
import type { Reader } from "../retention/mod.ts";
import { shardOf } from "../shuffle/mod.ts";
import { StateLost, type StateStore } from "../state/mod.ts";
import { DEAD_LETTERS } from "./dead-letters.ts";
import { type Engine, type GenerationParts, type Storage, startEngine } from "./engine.ts";

const RELEASE_EVERY_MS = 5000;
/** A store that loses its state again and again must not make a busy loop. */
const RESTORE_PAUSE_MS = 500;
/** How long a start waits for tables that may be hours behind their log. */
const CATCH_UP_MS = 5000;

/** Storage to go on with, which is chosen while no batch runs. */
interface Interlude {
  readonly choose: () => Promise<Storage>;
  readonly ended: PromiseWithResolvers<void>;
}

/** One model's state and tables, kept level with a log. It closes its reader, store and sink when it stops. */
export class Generation<Parts extends GenerationParts = GenerationParts> {
  readonly answers: Answers;
  /** Resolves after `close`, and rejects if a part fails. Either way the parts are closed by then. */
  readonly stopped: Promise<void>;
  #engine: Engine;
  /** Resolves once the engine has been replaced. */
  #replaced = Promise.withResolvers<void>();
  #interlude: Interlude | null = null;
  /** Ends the wait of outdated tables, which have no batches to stop. */
  #halted = Promise.withResolvers<void>();
  #closing = false;
  #running = true;

  protected constructor(
    readonly parts: Parts,
    engine: Engine,
  ) {
    const { model, zone, log, now } = parts;
    this.#engine = engine;
    const tables: PlanRunner = {
      query: (plan, signal) => this.reader.query(plan, signal),
      count: (plan, signal) => this.reader.count(plan, signal),
    };
    this.answers = new Answers(model, zone, tables, now);
    // A failed release is tried again at the next.
    const release = async (): Promise<void> => {
      if (this.mayRelease) await log.release(this.#engine.checkpoints.saved).catch(() => {});
    };
    const releases = setInterval(release, RELEASE_EVERY_MS);
    this.stopped = this.#run().finally(async () => {
      this.#running = false;
      this.#interlude?.ended.reject(new Unavailable("Freshet is shutting down"));
      clearInterval(releases);
      await release();
      await Promise.allSettled([log.close(), parts.store.close(), parts.sink.close()]);
    });
    this.stopped.catch(() => {});
  }

  /** Whether other processes write its tables too. `onDelivered` then tells only of this one's batches. */
  get isShared(): boolean {
    return this.parts.startShared !== undefined;
  }

  /** Only a group has one. */
  get bulletin(): Engine["bulletin"] {
    return this.#engine.bulletin;
  }

  get isRunning(): boolean {
    return this.#running;
  }

  get state(): Engine["state"] {
    return this.#engine.state;
  }

  get pipeline(): Engine["pipeline"] {
    return this.#engine.pipeline;
  }

  get runner(): Engine["runner"] {
    return this.#engine.runner;
  }

  /** The model's tables are read through this, and never from the sink. */
  get reader(): Reader {
    return this.#engine.reader;
  }

  /** Whether expired rows or their state have yet to be freed. */
  get isExpiring(): boolean {
    return !this.#engine.expiry.isDone;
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
    yield* keysIn(await this.settledStores(), table);
  }

  /** Those of these source tables that have had a row. One wait serves them all, as in a busy group it is long. */
  seenAmong(tables: readonly SourceTableSpec[]): Promise<SourceTableSpec[]> {
    return this.despiteOutage(async () => {
      const [stores, seen] = [await this.settledStores(), [] as SourceTableSpec[]];
      for (const table of tables) {
        for await (const keys of keysIn(stores, table)) {
          if (keys.length === 0) continue;
          seen.push(table);
          break;
        }
      }
      return seen;
    });
  }

  /** Where each of these rows of a source table came from. */
  async provenanceOf(table: SourceTableSpec, keys: readonly string[]): Promise<Provenance[]> {
    if (keys.length === 0) return [];
    const stores = await this.#despiteRestart((engine) => engine.savedStores());
    const found = new Map<string, Provenance | undefined>();
    for (const [shard, own] of Map.groupBy(keys, (key) => shardOf(key, stores.length))) {
      const provenances = await provenanceIn(stores[shard] as StateStore, table, own);
      for (const [at, key] of own.entries()) found.set(key, provenances[at]);
    }
    return keys.map((key) => found.get(key) ?? null);
  }

  /** The time before which a table's rows have expired, or -Infinity. */
  horizonOf({ name }: TableSchema): number {
    return this.pipeline.horizons.of(name);
  }

  close(): Promise<void> {
    this.#closing = true;
    this.#halt();
    return this.stopped;
  }

  /**
   * Stops the batches, and goes on with the storage that `choose` gives, or with its own if that fails. Queries are
   * answered throughout, and whoever waits for a position goes on waiting. The caller closes what is replaced.
   */
  restartWith(choose: () => Promise<Storage>): Promise<void> {
    if (!this.#running) return Promise.reject(new Unavailable("Freshet is shutting down"));
    this.#interlude = { choose, ended: Promise.withResolvers() };
    this.#halt();
    return this.#interlude.ended.promise;
  }

  protected get mayRelease(): boolean {
    return true;
  }

  protected async settledStores(): Promise<StateStore[]> {
    await this.settled();
    return await this.#despiteRestart((engine) => engine.savedStores());
  }

  protected settledAt(position: Position): Promise<void> {
    return this.#despiteRestart(({ runner }) => runner.settle(position));
  }

  /** Resolves once all that is acknowledged can be queried, or after a while once the tables are at least whole. */
  protected caughtUp(): Promise<void> {
    const impatient = setTimeout(CATCH_UP_MS, null, { ref: false }).then(() => this.#recovered());
    return Promise.race([this.despiteOutage(() => this.settled()), impatient]);
  }

  /** Resolves once no batch from before this start is left in part. */
  #recovered(): Promise<void> {
    return this.settledAt(this.#engine.unfinished.at(-1)?.to ?? {});
  }

  async #despiteRestart<T>(wait: (engine: Engine) => Promise<T>): Promise<T> {
    for (;;) {
      const [replaced, engine] = [this.#replaced.promise, this.#engine];
      try {
        return await wait(engine);
      } catch (error) {
        if (!(error instanceof StateLost || this.#interlude || engine !== this.#engine)) throw error;
        await Promise.race([replaced, this.stopped.then(() => Promise.reject(error))]);
      }
    }
  }

  protected despiteOutage<T>(work: () => Promise<T>): Promise<T> {
    const shouldRetry = ({ error }: { error: Error }): boolean =>
      error instanceof Unavailable && this.#running && !this.#closing;
    return pRetry(work, { retries: Infinity, factor: 1, minTimeout: RESTORE_PAUSE_MS, shouldRetry });
  }

  async #run(): Promise<void> {
    for (let lost = false; !this.#closing; ) {
      try {
        if (lost) await this.#restore();
        lost = false;
        await (this.parts.isOutdated ? this.#standStill() : this.runner.run(this.#engine.unfinished));
        if (!this.#interlude || this.#closing) return;
        await this.#switch(this.#interlude);
      } catch (error) {
        lost = true;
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
    await this.#startAgain(this.parts);
    if (this.#interlude) this.#halt();
  }

  #standStill(): Promise<void> {
    // The intake must not wait for it.
    this.runner.taken.fail(new Unavailable("The tables are outdated"));
    return this.#halted.promise;
  }

  async #switch({ choose, ended }: Interlude): Promise<void> {
    const choice = choose();
    await this.#startAgain(await choice.catch(() => this.parts));
    this.#interlude = null;
    ended.resolve(choice.then(() => {}));
  }

  async #startAgain({ store, sink, isOutdated, startShared }: Storage): Promise<void> {
    const storage = { store, sink, isOutdated, startShared };
    this.#engine = await this.despiteOutage(() => startEngine({ ...this.parts, ...storage }));
    Object.assign(this.parts, storage);
    this.#halted = Promise.withResolvers();
    if (this.#closing) this.#halt();
    this.#replaced.resolve();
    this.#replaced = Promise.withResolvers();
  }

  #halt(): void {
    this.runner.stop();
    this.#halted.resolve();
  }
}

async function* keysIn(stores: readonly StateStore[], table: SourceTableSpec): AsyncGenerator<string[]> {
  for (const store of stores) yield* store.keys(fullNameOf(table));
}
