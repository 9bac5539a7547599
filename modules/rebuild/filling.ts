import { distance, type Position } from "../ingestion/mod.ts";
import {
  type Engine,
  Generation,
  type GenerationParts,
  type Storage,
  startEngine,
  type Warehouse,
} from "../runtime/mod.ts";
import { closeStorage } from "./sites.ts";

/** The switch holds new rows back for about one more round. */
const ROUND_MS_ENOUGH = 500;

/** A generation that replays the log out of sight, beside the one that answers. */
export class Filling extends Generation {
  private constructor(
    parts: GenerationParts,
    engine: Engine,
    private readonly beginnings: Position,
  ) {
    super(parts, engine);
  }

  /** It takes over the storage, and closes it if it fails. */
  static async start(warehouse: Warehouse, storage: Storage, beginnings: Position): Promise<Filling> {
    const log = await warehouse.parts.log.follow(null);
    const { store, sink, startShared } = storage;
    const parts = { ...warehouse.parts, store, sink, startShared, log, isOutdated: false, isHidden: true };
    try {
      const engine = await startEngine(parts);
      const { chosen } = engine.pipeline.routes;
      // Partitions may be read in another order this time, and another database come first.
      if (warehouse.parts.log.keyed) Object.assign(chosen, warehouse.pipeline.routes.chosen, { ...chosen });
      return new Filling(parts, engine, beginnings);
    } catch (error) {
      await Promise.all([log.close(), closeStorage(storage)]);
      throw error;
    }
  }

  /** In records. */
  get progress(): { readonly done: number; readonly total: number } {
    const { beginnings, runner, parts } = this;
    const total = distance(beginnings, parts.log.knownEnd);
    return { done: Math.min(total, distance(beginnings, runner.taken.position)), total };
  }

  /** Resolves once it is about level with the log, or gains on it no more. */
  async drawLevel(): Promise<void> {
    for (let lastMs = Infinity; ; ) {
      const beganMs = performance.now();
      await this.level();
      const tookMs = performance.now() - beganMs;
      if (tookMs < ROUND_MS_ENOUGH || tookMs >= lastMs) return;
      lastMs = tookMs;
    }
  }

  /** As `settled`, but it outlasts a log that is down. */
  level(): Promise<void> {
    return this.despiteOutage(() => this.settled());
  }
}
