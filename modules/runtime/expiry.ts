import { distance, type LogReader, type Position } from "../ingestion/mod.ts";
import { type Notices, reasonOf } from "../links/mod.ts";
import type { Model } from "../model/mod.ts";
import type { Sink } from "../olap/mod.ts";
import type { StateStore, Sweep } from "../state/mod.ts";
import type { Pipeline } from "./pipeline.ts";

/** How often an idle warehouse looks whether the day has turned. */
const LOOK_EVERY_MS = 60_000;

export interface ExpiryParts {
  readonly model: Model;
  readonly log: LogReader;
  readonly sink: Pick<Sink, "expire">;
  readonly store: StateStore;
  readonly notices: Notices;
  readonly pipeline: Pipeline;
}

/** Frees expired rows and their state, at the start and once a day. No answer waits for it, and after a kill it begins again. */
export class Expiry {
  #sweeps: readonly Sweep[] = [];
  /** Where the log ended when the horizons last moved. The records before that find all the state that they would have. */
  #owedAt: Position | null = null;
  #pages: AsyncGenerator<void> | null = null;

  constructor(private readonly parts: ExpiryParts) {
    if (parts.pipeline.horizons.enforced.size > 0) this.#owe();
  }

  get isDone(): boolean {
    return this.#owedAt === null && this.#pages === null;
  }

  get dueInMs(): number {
    if (this.#pages) return 0;
    return this.parts.pipeline.horizons.enforced.size > 0 ? LOOK_EVERY_MS : Infinity;
  }

  /** Call before a batch. */
  followClock(): void {
    if (this.parts.pipeline.horizons.advance()) this.#owe();
  }

  mayBeginAt(position: Position): boolean {
    return this.#pages === null && this.#owedAt !== null && distance(position, this.#owedAt) === 0;
  }

  /** The sink must have the horizons for good, and the store the whole state. */
  async begin(): Promise<void> {
    const { model, sink, pipeline, notices } = this.parts;
    for (const table of model.tables) {
      const horizonMs = pipeline.horizons.enforced.get(table.name);
      if (horizonMs === undefined) continue;
      await sink.expire(table, horizonMs).catch((error: unknown) => {
        notices.warn(
          `Cannot free the expired rows of ${table.name}, and will try tomorrow: ${reasonOf(error)}`,
        );
      });
    }
    [this.#owedAt, this.#pages] = [null, this.#sweep(this.#sweeps)];
  }

  /** Sweeps a page of keys, and tells whether there was one. */
  async step(): Promise<boolean> {
    if ((await this.#pages?.next())?.done) this.#pages = null;
    return this.#pages !== null;
  }

  #owe(): void {
    const { pipeline, log } = this.parts;
    this.#sweeps = pipeline.dataflow.sweeps(pipeline.horizons.enforced);
    this.#owedAt = log.knownEnd;
  }

  async *#sweep(sweeps: readonly Sweep[]): AsyncGenerator<void> {
    for (const { space, free } of sweeps)
      for await (const keys of this.parts.store.keys(space)) yield free(keys);
  }
}
