import { randomUUID } from "node:crypto";
import { addAbortListener } from "node:events";
import { isDeepStrictEqual } from "node:util";
import type { Control, Shelf } from "../control/mod.ts";
import { Unavailable } from "../links/mod.ts";
import { suggest } from "../query/mod.ts";
import type { Followers, Generation } from "../runtime/mod.ts";
import { declare, requireOutside } from "./declare.ts";
import { conflict, invalid, RouteError } from "./errors.ts";
import { parseRequest } from "./request.ts";
import type { Declaration, Route, TableRoute } from "./route.ts";
import { type PlaceOf, RouteRunner, type RouteRunnerParts } from "./route-runner.ts";

/** Each fact or dimension has a state store, a sink and a reader of its own. */
const RUNNING_MAX = 32;
const ROUTES_MAX = 1000;
const TEND_EVERY_MS = 1000;
/** In a group, the other processes stop a replaced route well within this. */
const FREE_AFTER_MS = 30_000;

export interface RoutingParts extends RouteRunnerParts {
  readonly control: Control;
  /** Set in a group, where one process does what must be done once. */
  readonly leads?: (() => boolean) | undefined;
}

/** Every route. Changes take turns, and each is on the shelf before anything follows from it. */
export class Routing implements Followers {
  /** By table. An ignored one has no runner. */
  readonly routes = new Map<string, RouteRunner | null>();
  readonly #shelf: Shelf<Route>;
  /** Replaced routes whose storage is still to be freed, by id. */
  readonly #leftovers: Shelf<TableRoute>;
  #lastTurn: Promise<unknown> = Promise.resolve();
  #timer: ReturnType<typeof setInterval> | undefined;
  #stopWatching = (): void => {};
  /** By id, when each leftover may be freed. */
  readonly #freeAtMs = new Map<string, number>();
  #closed = false;

  private constructor(private parts: RoutingParts) {
    this.#shelf = parts.control.shelf("routes", { outlastsOutage: true });
    this.#leftovers = parts.control.shelf("replaced routes", { outlastsOutage: true });
  }

  static async open(parts: RoutingParts): Promise<Routing> {
    const routing = new Routing(parts);
    if (parts.leads) routing.#stopWatching = routing.#shelf.watch(() => routing.#follow().catch(() => {}));
    await routing.#inTurn(() => routing.#apply());
    await Promise.all(routing.#runners.map(({ generation }) => generation?.opened));
    routing.#timer = setInterval(() => routing.#tend().catch(() => {}), TEND_EVERY_MS).unref();
    return routing;
  }

  get generations(): Generation[] {
    return this.#runners.flatMap(({ generation }) => generation ?? []);
  }

  get allOpen(): boolean {
    return this.#runners.every(({ generation }) => generation);
  }

  cover(table: string): boolean {
    return this.routes.has(table);
  }

  requireRunning(cube: string): void {
    const runner = this.#runners.find(({ route }) => route.declaration.cube === cube);
    if (
      !runner ||
      runner.generation ||
      this.parts.warehouse.parts.model.cubes.some(({ name }) => name === cube)
    )
      return;
    const { table } = runner.route.declaration;
    if (runner.failure === null)
      throw new Unavailable(`The route of ${table} is starting: try again shortly`);
    const advice = "PUT it again to start it, or DELETE it first to fill it anew";
    throw new Unavailable(`The route of ${table} has stopped. ${advice}. The cause: ${runner.failure}`);
  }

  /** A route that has failed answers no query, so nobody waits for it. */
  async settled(): Promise<void> {
    await this.#follow();
    for (let turn: unknown; turn !== this.#lastTurn; await this.#align()) {
      turn = this.#lastTurn;
      await turn;
      const waits = await Promise.allSettled(this.generations.map((generation) => generation.settled()));
      if (this.#closed) throw new Unavailable("Freshet is shutting down");
      const failed = waits.find((wait) => wait.status === "rejected");
      if (failed && turn === this.#lastTurn && this.allOpen) throw failed.reason;
    }
  }

  require(table: string): RouteRunner | null {
    const runner = this.routes.get(table);
    if (runner !== undefined) return runner;
    const others = this.routes.size > 0 ? ` ${suggest(table, [...this.routes.keys()])}` : "";
    throw new RouteError("unknown_route", `${table.slice(0, 128)} has no route.${others}`);
  }

  /** Declares a route, or replaces one. Gives what the caller should know of the choices made for it. */
  async put(table: string, body: unknown): Promise<readonly string[]> {
    const { warehouse } = this.parts;
    const request = parseRequest(table, body);
    const { kind } = request;
    if (table.includes("."))
      invalid(`Name the table without its database, as in /v1/routes/${table.split(".").at(-1)}`);
    requireOutside(warehouse.parts.model, { table, source: request.source });
    await this.#follow();
    const declared = kind === "ignore" ? null : await declare(warehouse, { table, kind }, request);
    await this.#inTurn(async () => {
      const old = this.routes.get(table);
      if (old && isDeepStrictEqual(old.route.declaration, declared?.declaration))
        return old.generation ? undefined : old.start();
      this.#requireRoom(table, declared?.declaration);
      if (await old?.outlivesLog()) {
        conflict(
          `${table} may hold rows that retention has removed from the log, and a new route would lack them: to give them up, DELETE the route first`,
        );
      }
      await this.#replace(table, declared ? this.#fresh(declared.declaration) : { kind: "ignore" });
    });
    await this.routes.get(table)?.generation?.opened;
    return declared?.warnings ?? [];
  }

  async remove(table: string): Promise<void> {
    await this.#follow();
    await this.#inTurn(async () => {
      this.require(table);
      await this.#replace(table, null);
    });
  }

  /** Fills each route in another place while it answers from its own, and then goes on there. */
  async move(placeOf: PlaceOf, signal: AbortSignal): Promise<void> {
    await this.#inTurn(async () => {
      this.parts = { ...this.parts, placeOf };
    });
    for (const old of this.#runners.filter((runner) => runner.parts !== this.parts)) {
      const { table } = old.route.declaration;
      const moved = new RouteRunner(old.route, this.parts);
      await moved.start();
      try {
        using _stopping = addAbortListener(signal, () => moved.stop());
        await moved.generation?.settled();
        signal.throwIfAborted();
        if (moved.failure !== null && old.generation)
          throw new Error(`Cannot move the route of ${table}: ${moved.failure}`);
        await this.#inTurn(async () => {
          if (this.routes.get(table) !== old) return moved.remove();
          await moved.generation?.settled();
          this.routes.set(table, moved);
          await old.stop();
        });
      } catch (error) {
        await moved.stop();
        throw error;
      }
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#timer);
    this.#stopWatching();
    await this.#lastTurn;
    await Promise.all(this.#runners.map((runner) => runner.stop()));
  }

  get #runners(): RouteRunner[] {
    return [...this.routes.values()].filter((runner) => runner !== null);
  }

  #fresh(declaration: Declaration): TableRoute {
    const { pipeline, parts } = this.parts.warehouse;
    const chosen = pipeline.routes.chosen[declaration.source] ?? null;
    return { kind: declaration.kind, declaration, id: randomUUID(), declaredMs: parts.now(), chosen };
  }

  #requireRoom(table: string, declaration: Declaration | undefined): void {
    const others = this.#runners
      .map(({ route }) => route.declaration)
      .filter((other) => other.table !== table);
    if (!this.routes.has(table) && this.routes.size >= ROUTES_MAX)
      conflict(`There may be at most ${ROUTES_MAX} routes: DELETE one first`);
    if (declaration && others.length >= RUNNING_MAX)
      conflict(`At most ${RUNNING_MAX} tables may be routed as facts or dimensions: declare more in a model`);
    const namesake = others.find(({ cube }) => cube === declaration?.cube);
    if (namesake)
      conflict(
        `The cube ${namesake.cube} is that of ${namesake.table}: give this one another name in "cube"`,
      );
  }

  async #replace(table: string, route: Route | null): Promise<void> {
    // A route can neither stop nor start until its servers are back.
    const [outage] = this.parts.warehouse.parts.links.outages.filter(({ kind }) => kind === "down");
    if (outage) throw new Unavailable(outage.message);
    const old = await this.#shelf.get(table);
    if (old && old.kind !== "ignore") await this.#leftovers.put(old.id, old);
    await this.#shelf.update(table, (present) => {
      if (!isDeepStrictEqual(present, old))
        conflict(`The route of ${table} has just been changed elsewhere: look at it again`);
      return route;
    });
    await this.#apply();
  }

  /** Runs the routes that are on the shelf, and no others. */
  async #apply(): Promise<void> {
    const shelved = await this.#shelf.all();
    const started: RouteRunner[] = [];
    for (const table of this.#differing(shelved)) {
      const [old, route] = [this.routes.get(table), shelved.get(table)];
      const runner = route && route.kind !== "ignore" ? new RouteRunner(route, this.parts) : null;
      if (route) this.routes.set(table, runner);
      else this.routes.delete(table);
      if (runner) started.push(runner);
      await old?.stop();
    }
    // The old ones go first, since a server's views of the two have the same names.
    await this.#freeLeftovers();
    await Promise.all(started.map((runner) => runner.start()));
  }

  /** Takes in what other processes have changed. */
  async #follow(): Promise<void> {
    if (this.parts.leads && this.#differing(await this.#shelf.all()).length > 0)
      await this.#inTurn(() => this.#apply());
  }

  #differing(shelved: ReadonlyMap<string, Route>): string[] {
    return [...new Set([...this.routes.keys(), ...shelved.keys()])].filter((table) => {
      const [runner, route] = [this.routes.get(table), shelved.get(table)];
      return route?.kind === "ignore" ? runner !== null : !route || runner?.route.id !== route.id;
    });
  }

  async #tend(): Promise<void> {
    const isDue = this.#freeAtMs.values().some((atMs) => atMs <= performance.now());
    if (isDue && this.parts.leads?.()) await this.#inTurn(() => this.#freeLeftovers());
    await this.#align();
  }

  async #freeLeftovers(): Promise<void> {
    const { leads } = this.parts;
    const leftovers = await this.#leftovers.all();
    for (const id of this.#freeAtMs.keys()) if (!leftovers.has(id)) this.#freeAtMs.delete(id);
    for (const [id, route] of leftovers) {
      // It was about to be replaced, and may yet be.
      if (this.#runners.some((runner) => runner.route.id === id)) continue;
      const atMs = this.#freeAtMs.getOrInsert(id, leads ? performance.now() + FREE_AFTER_MS : 0);
      if (atMs > performance.now() || leads?.() === false) continue;
      this.#freeAtMs.set(id, Infinity);
      await this.#free(new RouteRunner(route, this.parts));
    }
  }

  async #free(runner: RouteRunner): Promise<void> {
    const { id, declaration } = runner.route;
    try {
      await runner.remove();
      await this.#leftovers.remove(id);
    } catch (error) {
      this.parts.warehouse.parts.links.notices.warn(
        `Cannot free what the earlier route of ${declaration.table} stored, until the next start: ${(error as Error).message}`,
      );
    }
  }

  /** Fills anew each route that has read another database than the model. */
  async #align(): Promise<void> {
    if (!this.#runners.some(({ isAstray }) => isAstray) || this.parts.leads?.() === false) return;
    await this.#inTurn(async () => {
      for (const { route } of this.#runners.filter(({ isAstray }) => isAstray))
        await this.#replace(route.declaration.table, this.#fresh(route.declaration));
    });
  }

  #inTurn(change: () => Promise<void>): Promise<void> {
    if (this.#closed) return Promise.reject(new Unavailable("Freshet is shutting down"));
    const done = this.#lastTurn.then(change);
    this.#lastTurn = done.catch(() => {});
    return done;
  }
}
