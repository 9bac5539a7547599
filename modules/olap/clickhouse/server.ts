import type { Buffer } from "node:buffer";
import { randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import type { ClickHouseClient, ResponseJSON } from "@clickhouse/client";
import { addressOf, type Link, type Links } from "../../links/mod.ts";
import { ask, clientOf, select } from "./client.ts";
import { explain, mendable, mistakeIn, TablesLost, Trouble } from "./errors.ts";
import { SCAN_SETTINGS, USER_SQL_SETTINGS, WRITE_SETTINGS } from "./settings.ts";

/** The calls to ClickHouse. Each is one try, with its error explained, and is made within `persist` or `attempt`. */
export class Server {
  readonly #own: ClickHouseClient;
  /** Users' queries have connections of their own, so they never hold up a write. */
  readonly #users: ClickHouseClient;
  readonly #link: Link;
  #lost: TablesLost | null = null;
  /** Closing cuts off the calls under way, which says nothing of the server. */
  #closed = false;

  constructor(
    url: string,
    private readonly links: Links,
  ) {
    this.#own = clientOf(url);
    this.#users = clientOf(url);
    this.#link = links.add({
      server: "ClickHouse",
      setting: "FRESHET_SINK_URL",
      address: addressOf(url),
      diagnose: (error) => (error instanceof Trouble && !this.#closed ? error.kind : null),
      ping: () => this.#unlessLost(() => this.select("SELECT 1")),
    });
  }

  get name(): string {
    return this.#link.name;
  }

  connect<T>(work: () => Promise<T>): Promise<T> {
    return this.#link.connect(work);
  }

  persist<T>(work: () => Promise<T>): Promise<T> {
    return this.#link.persist(() => this.#unlessLost(work));
  }

  attempt<T>(work: () => Promise<T>): Promise<T> {
    return this.#link.attempt(() => this.#unlessLost(work));
  }

  /** Integers of 64 bits and more come as text. */
  select<R = string[]>(sql: string, signal?: AbortSignal): Promise<R[]> {
    return select<R>(this.#own, sql, signal).catch(this.#fail);
  }

  /** The same for a query that somebody waits on, and could mend. */
  answer(sql: string, signal?: AbortSignal): Promise<unknown[][]> {
    return select<unknown[]>(this.#users, sql, signal).catch((error) => this.#failFor(error, signal));
  }

  /** The same, a page at a time. */
  async *pages(sql: string, signal: AbortSignal): AsyncGenerator<unknown[][]> {
    try {
      const result = await ask(this.#users, sql, "JSONCompactEachRow", signal, SCAN_SETTINGS);
      for await (const rows of result.stream()) yield rows.map((row) => row.json<unknown[]>());
      signal.throwIfAborted();
    } catch (error) {
      this.#failFor(error, signal);
    }
  }

  /** For a statement that a user wrote. */
  async answerUser(
    sql: string,
    database: string,
    timezone: string,
    signal: AbortSignal,
  ): Promise<ResponseJSON<unknown[]>> {
    const log_comment = randomUUID();
    try {
      const settings = { ...USER_SQL_SETTINGS, database, session_timezone: timezone, log_comment };
      return await (await ask(this.#users, sql, "JSONCompact", signal, settings)).json<unknown[]>();
    } catch (error) {
      // The server notices a closed connection only as it reads rows, which a runaway join has long finished.
      if (signal.aborted)
        this.run(
          `KILL QUERY WHERE user = currentUser() AND Settings['log_comment'] = '${log_comment}'`,
        ).catch(() => {});
      signal.throwIfAborted();
      throw mendable(error) ?? mistakeIn(error) ?? explain(error, this.name);
    }
  }

  async run(query: string): Promise<void> {
    await this.#own.command({ query, clickhouse_settings: WRITE_SETTINGS }).catch(this.#fail);
  }

  /** Resolves once the rows are on disk. */
  async insert(table: string, format: "Native" | "JSONCompactEachRow", data: Buffer | string): Promise<void> {
    const query = `INSERT INTO ${table} FORMAT ${format}`;
    await this.#own
      .exec({ query, values: Readable.from([data]), clickhouse_settings: WRITE_SETTINGS })
      .then(({ stream }) => text(stream))
      .catch(this.#fail);
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.links.remove(this.#link);
    await Promise.all([this.#own.close(), this.#users.close()]);
  }

  /** Once a loss has been seen, nothing is written or answered. */
  async #unlessLost<T>(work: () => Promise<T>): Promise<T> {
    if (this.#lost) throw this.#lost;
    try {
      return await work();
    } catch (error) {
      if (error instanceof TablesLost) this.#lost = error;
      throw error;
    }
  }

  #failFor(error: unknown, signal: AbortSignal | undefined): never {
    signal?.throwIfAborted();
    throw mendable(error) ?? explain(error, this.name);
  }

  readonly #fail = (error: unknown): never => {
    throw explain(error, this.name);
  };
}
