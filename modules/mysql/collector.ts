import { setTimeout } from "node:timers/promises";
import type { Control } from "../control/mod.ts";
import { type Link, type Links, reasonOf, ServerError, Unavailable } from "../links/mod.ts";
import { type Arrears, Backlog } from "./backlog.ts";
import { isPositionLost, openSession } from "./opening.ts";
import { type Destination, Outlet } from "./outlet.ts";
import { Progress } from "./progress.ts";
import type { Address } from "./server/address.ts";
import { readCatalog } from "./server/catalog.ts";
import { Database, errnoOf, isDown } from "./server/database.ts";
import { heedRoutes, type Session } from "./session.ts";
import { type MysqlStatus, statusOf } from "./status.ts";

const RETRY_MS = 2000;
const POLL_MS = 50;
const WARNINGS_KEPT = 20;

export interface CollectorOptions {
  readonly address: Address;
  readonly destination: Destination;
  readonly control: Control;
  /** A position holds only for the log that the records before it were written to. */
  readonly logId: string;
  readonly links: Links;
}

/** Copies a database into the log and follows its binlog, through whatever happens to the server. */
export class Collector {
  readonly outlet: Outlet;
  readonly #progress: Progress;
  readonly #backlog: Backlog;
  readonly #closing = new AbortController();
  readonly #warnings = new Set<string>();
  #started: Promise<void> | null = null;
  #running: Promise<void> = Promise.resolve();
  #link: Link | null = null;
  #session: Session | null = null;
  /** Why there is no session. */
  #trouble: string | null = null;

  constructor(private readonly options: CollectorOptions) {
    this.outlet = new Outlet(options.destination);
    this.#progress = new Progress(options.control, `${options.logId}/${options.address.database}`);
    this.#backlog = new Backlog(this.#progress);
  }

  /** Resolves once the binlog is coming, and rejects with a `ServerError` that says what is in the way. */
  start(): Promise<void> {
    this.#started ??= this.#start();
    return this.#started;
  }

  /** Throws `Unavailable` while there is none. */
  get session(): Session {
    if (this.#session) return this.#session;
    throw new Unavailable(this.#trouble ?? "Freshet is connecting to MySQL");
  }

  status(): Promise<MysqlStatus> {
    const { database } = this.options.address;
    return statusOf(database, this.#progress, this.#session, this.#trouble, [...this.#warnings]);
  }

  /** How far the log is behind the database, for the tables that a model reads. */
  arrears(): Arrears[] {
    const tables = this.outlet.declared.map(({ spec }) => spec.name);
    return this.#backlog.of(tables, this.#session !== null);
  }

  /** Those that the database has now, and that are not ignored. */
  async tables(): Promise<string[]> {
    const { tables } = await this.ask(({ parts }) => readCatalog(parts.server));
    return [...tables.keys()].filter((table) => this.session.isWanted(table));
  }

  /** For a call that somebody waits on. Whatever the server has against it becomes `Unavailable`. */
  async ask<T>(work: (session: Session) => Promise<T>): Promise<T> {
    try {
      return await work(this.session);
    } catch (error) {
      if (!isDown(error) && errnoOf(error) === undefined) throw error;
      throw new Unavailable(`Cannot read MySQL: ${reasonOf(error)}`, { cause: error });
    }
  }

  /** Resolves once the request would survive a restart. */
  async snapshot(tables: readonly string[]): Promise<void> {
    for (const table of tables) this.#progress.owe(table, "snapshot");
    this.#session?.copier.bell.ring();
    await this.#progress.save();
  }

  /** Resolves once all that these tables hold now can be queried. */
  async catchUp(tables: readonly string[], signal: AbortSignal): Promise<void> {
    const { session } = this;
    await heedRoutes(session.parts);
    const end = await this.ask(({ parts }) => parts.server.end());
    for (let loggedMs: number | null = null; ; ) {
      loggedMs ??= session.hasLogged(tables, end) ? performance.now() : null;
      if (loggedMs !== null && session.copier.hasPaid(tables, loggedMs)) break;
      await setTimeout(POLL_MS, null, { signal });
      if (this.session !== session) return this.catchUp(tables, signal);
      for (const [table, { reason, count }] of session.copier.failures)
        if (count > 1 && tables.includes(table)) throw new Unavailable(`Cannot read ${table}: ${reason}`);
    }
    await this.options.destination.settled();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#started?.catch(() => {});
    this.#session?.end(new Unavailable("Freshet is shutting down"));
    await this.#running;
    if (this.#link) this.options.links.remove(this.#link);
    await this.#progress.saveIfPossible((message) => this.#warn(message));
  }

  async #start(): Promise<void> {
    const { address, links } = this.options;
    const link = links.add({
      server: "MySQL",
      setting: "FRESHET_MYSQL_URL",
      address: `${address.host}:${address.port}`,
      diagnose: (error) => (isDown(error) ? "down" : null),
      ping: async () =>
        this.#session ? this.#session.parts.server.database.ping() : (await Database.open(address)).close(),
    });
    this.#link = link;
    await this.#progress.load();
    this.#session = await this.#open(null).catch((error) => {
      throw new ServerError(troubleWith(link, error), { cause: error });
    });
    this.#running = this.#run(link);
  }

  #open(lost: Error | null): Promise<Session> {
    const parts = {
      outlet: this.outlet,
      progress: this.#progress,
      backlog: this.#backlog,
      warn: (message: string) => this.#warn(message),
    };
    return openSession(this.options.address, parts, lost);
  }

  async #run(link: Link): Promise<void> {
    const { signal } = this.#closing;
    let lost: Error | null = null;
    while (!signal.aborted) {
      const beganMs = performance.now();
      try {
        const session = this.#session ?? (await link.persist(() => this.#open(lost)));
        [this.#session, this.#trouble, lost] = [session, null, null];
        if (signal.aborted) session.end(signal.reason);
        await link.attempt(() => session.run());
      } catch (error) {
        this.#session = null;
        if (signal.aborted) return;
        if (isPositionLost(error)) lost = error;
        this.#report(link, error);
        // While the log is down each session fails at once, and holds a connection of the server's until its next heartbeat.
        const spentMs = error instanceof Unavailable ? performance.now() - beganMs : 0;
        await setTimeout(Math.max(0, RETRY_MS - spentMs), null, { signal }).catch(() => {});
      }
    }
  }

  /** An outage has been logged by its link. */
  #report(link: Link, error: unknown): void {
    const trouble = troubleWith(link, error);
    if (trouble !== this.#trouble && !link.outage) this.options.links.notices.error(trouble);
    this.#trouble = trouble;
  }

  #warn(message: string): void {
    if (this.#warnings.has(message)) return;
    this.options.links.notices.warn(`MySQL: ${message}`);
    const [oldest = ""] = this.#warnings.add(message);
    if (this.#warnings.size > WARNINGS_KEPT) this.#warnings.delete(oldest);
  }
}

function troubleWith(link: Link, error: unknown): string {
  if (error instanceof Unavailable) return error.message;
  return `Cannot use ${link.name}: ${error instanceof ServerError ? error.message : reasonOf(error)}`;
}
