import { setTimeout } from "node:timers/promises";
import type { Backlog } from "./backlog.ts";
import { Bell } from "./bell.ts";
import { Follower } from "./binlog/follower.ts";
import { BinlogStream } from "./binlog/stream.ts";
import { FollowedTables } from "./binlog/tables.ts";
import { Messages } from "./messages.ts";
import type { Outlet } from "./outlet.ts";
import type { Epoch, Progress } from "./progress.ts";
import { type Catalog, readCatalog } from "./server/catalog.ts";
import type { Clock } from "./server/clock.ts";
import { isBefore, type Place, showPlace } from "./server/place.ts";
import { checkSettings } from "./server/requirements.ts";
import { Server } from "./server/server.ts";
import { Copier } from "./snapshot/copier.ts";

/** Of messages that wait to be logged. Past this the server is left to hold the rest. */
const HELD_CHARS_MAX = 2 ** 20;
const TEND_MS = 1000;
/** Some changes to a table or to the server's settings leave no trace in the binlog. */
const AUDIT_MS = 60_000;
const AUDIT_PAUSE_MS = 250;
const GAUGE_POLL_MS = 20;

export interface SessionParts {
  readonly server: Server;
  readonly clock: Clock;
  readonly outlet: Outlet;
  readonly progress: Progress;
  readonly backlog: Backlog;
  readonly epoch: Epoch;
  warn(message: string): void;
}

/** One connection's worth of work: following the binlog, copying tables, and holding their columns against the catalog. */
export class Session {
  readonly copier: Copier;
  readonly follower: Follower;
  /** Resolves once the server has begun to send its binlog, and it is the right one. */
  readonly opened: Promise<void>;
  readonly #tables: FollowedTables;
  readonly #stream: BinlogStream;
  readonly #ending = new AbortController();
  readonly #events = new Bell(this.#ending.signal);
  readonly #doubts = new Bell(this.#ending.signal);
  /** As of what has been logged. */
  #doubted: ReadonlySet<string>;

  constructor(
    readonly parts: SessionParts,
    public catalog: Catalog,
  ) {
    const { server, epoch } = parts;
    const { signal } = this.#ending;
    const database = server.fold(server.database.name);
    const messages = new Messages(server.database.name, epoch.number);
    const isWanted = (table: string): boolean => this.isWanted(table);
    const rowsEstimated = (table: string): number => this.catalog.rowsEstimated.get(table) ?? 0;
    const doubt = (): void => this.#doubts.ring();
    this.#tables = new FollowedTables({ ...parts, messages, isWanted, doubt }, epoch.checkpoint, catalog);
    this.#doubted = new Set(this.#tables.doubted.keys());
    this.follower = new Follower(epoch.checkpoint, this.#tables, messages);
    this.copier = new Copier({ ...parts, messages, isWanted, rowsEstimated, signal });

    const { promise, resolve, reject } = Promise.withResolvers<void>();
    this.opened = promise;
    signal.addEventListener("abort", () => reject(signal.reason));
    this.#stream = new BinlogStream(server.database, database, epoch.checkpoint.place, {
      event: (event) => {
        this.follower.read(event);
        if (event.getTypeName() === "Format") resolve();
        if (this.follower.chars > HELD_CHARS_MAX) this.#stream.pause();
        this.#events.ring();
      },
      garbled: (error) => this.#tables.lose(`An event of the binlog cannot be read (${error.message})`),
      failed: (error) => this.end(error),
    });
  }

  /** Rejects with whatever ended it, once nothing is under way. */
  async run(): Promise<never> {
    const loops = [this.#log(), this.copier.run(), this.#audit(), this.#tend(), this.#gauge()];
    await Promise.all(loops.map((loop) => loop.catch((error) => this.end(error))));
    this.follower[Symbol.dispose]();
    throw this.#ending.signal.reason;
  }

  end(reason: unknown): void {
    if (this.#ending.signal.aborted) return;
    this.#ending.abort(reason);
    this.#stream.close();
    this.parts.server.database.close();
  }

  isWanted(table: string): boolean {
    return !this.parts.progress.ignored.has(table) && !this.parts.outlet.isShadow(table);
  }

  /** Whether the binlog has been logged up to this place, and the copier told of all that it left out for these tables. */
  hasLogged(tables: readonly string[], place: Place): boolean {
    return (
      !isBefore(this.parts.epoch.checkpoint.reached, place) &&
      !tables.some((table) => this.#doubted.has(table))
    );
  }

  /** Whatever came while the last messages were being logged goes next, so there is no delay when little does. */
  async #log(): Promise<never> {
    const { server, outlet, progress, epoch } = this.parts;
    for (;;) {
      await this.#events.heard(AUDIT_MS);
      const hasChanges = this.follower.chars > 0;
      using harvest = this.follower.harvest();
      this.#stream.resume();
      const origin = `mysql:${server.database.name}@${showPlace(epoch.checkpoint.reached)}`;
      await outlet.send(origin, harvest.messages, this.#ending.signal);
      for (const [table, debt] of harvest.debts) if (!outlet.isShadow(table)) progress.owe(table, debt);
      if (harvest.debts.size > 0) this.copier.bell.ring();
      epoch.checkpoint = harvest.checkpoint;
      if (hasChanges) progress.takes++;
      this.#doubted = harvest.doubted;
    }
  }

  /** The catalog holds for a table once the binlog has shown that no statement changed it while it was being read. */
  async #audit(): Promise<never> {
    const { server, clock } = this.parts;
    for (;;) {
      const since = await clock.read(performance.now());
      this.catalog = await readCatalog(server);
      const until = await server.end();
      while (isBefore(this.follower.place, until)) await this.#sleep(AUDIT_PAUSE_MS);
      this.#tables.confirm(this.catalog, since);
      this.#events.ring();
      await this.#sleep(AUDIT_PAUSE_MS);
      await this.#doubts.heard(AUDIT_MS);
      checkSettings(await Server.of(server.database));
    }
  }

  async #tend(): Promise<never> {
    for (;;) {
      await this.parts.progress.saveIfPossible(this.parts.warn);
      await this.#sleep(TEND_MS);
      await heedRoutes(this.parts);
    }
  }

  async #gauge(): Promise<never> {
    const { server, backlog } = this.parts;
    for (;;) {
      const askedMs = performance.now();
      const end = await server.end();
      while (!this.hasLogged([], end)) await this.#sleep(GAUGE_POLL_MS);
      backlog.levelMs = askedMs;
      await this.#sleep(TEND_MS);
    }
  }

  #sleep(ms: number): Promise<void> {
    return setTimeout(ms, undefined, { signal: this.#ending.signal });
  }
}

/** A table that was ignored has missed its changes. */
export async function heedRoutes({
  outlet,
  progress,
}: Pick<SessionParts, "outlet" | "progress">): Promise<void> {
  const named = [...(await outlet.destination.ignoredTables()), ...outlet.keyless];
  const ignored = new Set(named.filter((table) => !outlet.knows(table)));
  for (const table of progress.ignored.difference(ignored)) progress.owe(table, "snapshot");
  progress.ignored = ignored;
}
