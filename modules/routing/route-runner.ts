import { distance } from "../ingestion/mod.ts";
import { type ChangeSourceSpec, changeSource, type Model, model } from "../model/mod.ts";
import { DEAD_LETTERS, type Storage, type Warehouse } from "../runtime/mod.ts";
import { requireOutside, sourceNamed } from "./declare.ts";
import { cubeOf } from "./description.ts";
import type { TableRoute } from "./route.ts";
import { type RouteGeneration, startRoute } from "./route-generation.ts";

/** Where one route's state and tables are kept. */
export interface RoutePlace {
  open(): Promise<Storage>;
  /** Frees all of it. Nothing may be open. */
  remove(): Promise<void>;
}

/** The same arguments give the same place. */
export type PlaceOf = (id: string, model: Model, databases: readonly string[]) => RoutePlace;

export interface RouteRunnerParts {
  readonly warehouse: Warehouse;
  readonly placeOf: PlaceOf;
}

/** Of the model's own. */
const CACHE_SHARE = 1 / 8;

/** Starts, stops and removes one route's generation. Its failure is its own, and stops nothing else. */
export class RouteRunner {
  #generation: RouteGeneration | null = null;
  /** Why it is not running, if it has failed. */
  failure: string | null = null;

  constructor(
    readonly route: TableRoute,
    readonly parts: RouteRunnerParts,
  ) {}

  get generation(): RouteGeneration | null {
    return this.#generation?.isRunning ? this.#generation : null;
  }

  /** The model has chosen another database than the one that this route, declared before that, has read. */
  get isAstray(): boolean {
    const { source, database } = this.route.declaration;
    const chosen = this.parts.warehouse.pipeline.routes.chosen[source];
    const follows = database === null && this.parts.warehouse.parts.databases.length === 0;
    const [read = chosen] = this.generation?.pipeline.routes.databases ?? [];
    return follows && chosen !== undefined && read !== chosen;
  }

  /** Never rejects: see `failure`. */
  async start(): Promise<void> {
    const { declaration, declaredMs } = this.route;
    const { table, source } = declaration;
    const main = this.parts.warehouse.parts;
    const { zone, links, now } = main;
    const fail = (error: unknown): void => {
      this.failure = (error as Error).message;
      links.notices.error(`The route of ${table} has stopped: ${this.failure}`);
    };
    this.failure = null;
    try {
      requireOutside(main.model, declaration);
      const [recipe, place] = [this.#recipe(sourceNamed(main.model, source)), this.#place()];
      await using opened = new AsyncDisposableStack();
      const hold = <T extends { close(): Promise<void> }>(part: T): T =>
        opened.adopt(part, () => part.close());
      const log = hold(await main.log.follow(source));
      const storage = await place.open();
      [storage.store, storage.sink].forEach(hold);
      this.#generation = await startRoute({
        ...recipe,
        ...storage,
        ...{ table, declaredMs, zone, links, now, log },
        cacheBytesMax: main.cacheBytesMax * CACHE_SHARE,
      });
      opened.move();
      this.#generation.stopped.catch(fail);
    } catch (error) {
      fail(error);
    }
  }

  async stop(): Promise<void> {
    const generation = this.#generation;
    this.#generation = null;
    await generation?.close().catch(() => {});
  }

  async remove(): Promise<void> {
    await this.stop();
    await this.#place().remove();
  }

  /** Whether it may hold rows that the log no longer has. */
  async outlivesLog(): Promise<boolean> {
    const { generation } = this;
    await generation?.opened;
    if (generation && Object.keys(generation.pipeline.statistics.counts("received")).length === 0)
      return false;
    const follower = await this.parts.warehouse.parts.log.follow(this.route.declaration.source);
    const { began = {} } = await follower.read({}, { bytesMax: 1 }).finally(() => follower.close());
    return distance(generation?.runner.beginnings ?? {}, began) > 0;
  }

  /** Of the source only the name decides it, as the model may change its secrets or no longer have it. */
  #place(): RoutePlace {
    const { id, declaration } = this.route;
    const { model, databases } = this.#recipe(changeSource(declaration.source).spec);
    return this.parts.placeOf(id, model, databases);
  }

  #recipe(source: ChangeSourceSpec) {
    const { declaration, chosen } = this.route;
    const main = this.parts.warehouse.parts;
    const own = model({ cubes: [cubeOf(declaration, source)] });
    const database = declaration.database ?? (main.databases.length === 0 ? chosen : null);
    const databases = database === null ? main.databases : [database];
    const deadLetters = { ...DEAD_LETTERS, name: `${DEAD_LETTERS.name}_${declaration.cube}` };
    return { model: own, databases, deadLetters };
  }
}
