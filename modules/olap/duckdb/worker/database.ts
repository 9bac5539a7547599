import { constants, existsSync } from "node:fs";
import { copyFile, statfs } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { dirname } from "node:path";
import { setImmediate, setTimeout } from "node:timers/promises";
import { type DuckDBConnection, DuckDBInstance, type DuckDBPendingResult } from "@duckdb/node-api";
import pLimit from "p-limit";
import { unlessAborted } from "../../../links/mod.ts";
import type { TableSchema } from "../../../model/mod.ts";
import { quote } from "../../sql/dialect.ts";
import type { TextResult } from "../../sql/user-sql.ts";
import { CATALOG, LABELS, literal, qualified, ROW_GROUP_ROWS } from "../layout.ts";
import type { Database, Statement, Write } from "../protocol.ts";
import { attach } from "./attach.ts";
import { Recent, withClause } from "./recent.ts";
import { pagesOf, startQuery } from "./select.ts";
import { Tables } from "./tables.ts";
import { textsOf } from "./user-select.ts";
import { Writer } from "./writer.ts";

/** Writes wait for `sync`, or until they are this large. */
const TRANSACTION_BYTES_MAX = 64 * 2 ** 20;
const SPILL_PER_MEMORY_MAX = 16;
const INTERRUPT_EVERY_MS = 20;
/** While a query runs, a rollup that is not urgent gets one slice in this time. */
const GIVE_WAY_MS = 50;

/** Each holds one of the runtime's few I/O threads, which commits need too. */
const oneUserAtATime = pLimit(1);

export class LocalDatabase implements Database {
  /** The file's transactions. */
  readonly #inOrder = pLimit(1);
  /** While a query is matched to the recent writes, no others may be chosen for storing, or forgotten. */
  readonly #inTurn = pLimit(1);
  readonly #running = new Map<
    Promise<unknown>,
    { readonly ticket: number; readonly controller: AbortController }
  >();
  readonly #cursors = new Map<number, { read(): Promise<{ value?: unknown[][] | undefined }> }>();
  readonly #writer: Writer;
  readonly #recent: Recent;
  #stored: Promise<void> = Promise.resolve();
  /** Of the writes that no transaction has taken yet. */
  #waitingBytes = 0;

  private constructor(
    private readonly path: string,
    private readonly instance: DuckDBInstance,
    onFile: DuckDBConnection,
    inMemory: DuckDBConnection,
  ) {
    const tables = new Tables();
    this.#writer = new Writer(onFile, tables, () => this.#stopQueries("Out of Memory for writes"));
    this.#recent = new Recent(inMemory, tables);
  }

  static async open(path: string, memoryBytesMax: number): Promise<LocalDatabase> {
    // DuckDB would let one query spill until the disk is nearly full.
    const { blocks, bavail, bsize } = await statfs(dirname(path));
    // Some file systems tell no size.
    const freeBytes = blocks === 0 ? Infinity : bavail * bsize;
    const spillBytesMax = Math.min(SPILL_PER_MEMORY_MAX * memoryBytesMax, Math.floor(freeBytes / 2));
    const instance = await DuckDBInstance.create(":memory:", {
      memory_limit: `${memoryBytesMax}B`,
      temp_directory: `${path}.tmp`,
      max_temp_directory_size: `${spillBytesMax}B`,
      // One core is the main thread's.
      threads: String(Math.max(1, availableParallelism() - 1)),
      // What comes after the last checkpoint is held uncompressed, and read again after a crash.
      checkpoint_threshold: "32MiB",
      // Merging row groups to drop deleted rows lengthens a checkpoint, so each does little of it.
      max_vacuum_tasks: "1",
      // A transaction's row groups are then compressed by its COMMIT, and not on the thread that queries share.
      write_buffer_row_group_count: "100",
      autoinstall_known_extensions: "false",
      autoload_known_extensions: "false",
    });
    const onFile = await instance.connect();
    const options = `STORAGE_VERSION 'v2.0.0', ROW_GROUP_SIZE ${ROW_GROUP_ROWS}`;
    await attach(onFile, `ATTACH ${literal(path)} AS ${CATALOG} (${options}); USE ${CATALOG}`, path);
    // A second wall behind the check of users' SQL. The attached file and the folder for spills stay in reach.
    await onFile.run(
      "SET enable_external_access = false; SET allowed_configs = ['TimeZone']; SET lock_configuration = true",
    );
    return new LocalDatabase(path, instance, onFile, await instance.connect());
  }

  prepare(tables: readonly TableSchema[]): Promise<void> {
    return this.#inOrder(() => this.#writer.prepare(tables));
  }

  async write(write: Write): Promise<void> {
    this.#recent.add(write);
    this.#waitingBytes += write.bytes;
    if (this.#waitingBytes < TRANSACTION_BYTES_MAX) return;
    await this.#stored;
    // A failure comes out at the next wait.
    if (this.#waitingBytes >= TRANSACTION_BYTES_MAX) this.sync().catch(() => {});
  }

  sync(): Promise<void> {
    this.#waitingBytes = 0;
    this.#stored = this.#stored.then(() => this.#inOrder(() => this.#store()));
    return this.#stored;
  }

  expire(table: string, beforeMs: number): Promise<void> {
    return this.#inOrder(() => this.#writer.expire(table, beforeMs));
  }

  alter(sql: string): Promise<void> {
    return this.#read(0, async (connection, signal) => void (await this.#change(connection, sql, signal)));
  }

  /** The rows are worked out in memory first, so that commits wait only while they are copied. */
  fill(table: string, part: number, select: string, isUrgent: boolean): Promise<number> {
    return this.#read(0, async (connection, signal) => {
      const pending = await startQuery(connection, `CREATE TEMP TABLE built AS ${select}`, [], "start");
      const giveWay = (): Promise<void> =>
        this.#running.size > 1 && !isUrgent ? setTimeout(GIVE_WAY_MS) : setImmediate();
      await Array.fromAsync(pagesOf(pending, signal, giveWay));
      const stored = qualified(table);
      // A crash may have left a part of this number that was never listed.
      const sql = `CREATE TABLE IF NOT EXISTS ${stored} AS FROM built LIMIT 0;
        DELETE FROM ${stored} WHERE _part = ${part}; INSERT INTO ${stored} FROM built`;
      return this.#change(connection, sql, signal);
    });
  }

  select(statement: Statement, ticket: number): Promise<unknown[][]> {
    return this.#read(ticket, async (connection, signal) => {
      const pending = await this.#start(connection, statement, "start", signal);
      return (await Array.fromAsync(pagesOf(pending, signal))).flat();
    });
  }

  async nextPage(statement: Statement | null, ticket: number): Promise<unknown[][] | null> {
    if (statement) {
      const { readable, writable } = new TransformStream<unknown[][], unknown[][]>(
        {},
        {},
        { highWaterMark: 1 },
      );
      const writer = writable.getWriter();
      this.#cursors.set(ticket, readable.getReader());
      this.#read(ticket, async (connection, signal) => {
        const pending = await this.#start(connection, statement, "startStream", signal);
        for await (const page of pagesOf(pending, signal)) await unlessAborted(writer.write(page), signal);
      })
        .then(
          () => writer.close(),
          (error) => writer.abort(error),
        )
        .catch(() => {});
    }
    return (await this.#cursors.get(ticket)?.read())?.value ?? null;
  }

  selectTexts({ sql, tables }: Statement, timezone: string, ticket: number): Promise<TextResult | null> {
    return this.#read(ticket, (connection, signal) =>
      oneUserAtATime(async () => {
        signal.throwIfAborted();
        await connection.run(`SET SESSION TimeZone = ${literal(timezone)}`);
        // Planning may take long, so the view is fixed by a statement of Freshet's own.
        const overlay = await this.#inTurn(async () => {
          const clause = await this.#recent.overlay(tables);
          const named = [...tables, LABELS.name].map(
            (name) => `(SELECT _version FROM ${quote(name)} LIMIT 0)`,
          );
          await connection.run(`BEGIN TRANSACTION READ ONLY; ${clause} ${named.join(" UNION ALL ")}`);
          return clause;
        });
        // An interruption that comes between two steps of a statement is forgotten.
        const watch = setInterval(() => signal.aborted && connection.interrupt(), INTERRUPT_EVERY_MS);
        return textsOf(connection, `${overlay} ${sql}`).finally(() => clearInterval(watch));
      }),
    );
  }

  async cancel(ticket: number): Promise<void> {
    this.#cursors.delete(ticket);
    for (const running of this.#running.values()) if (running.ticket === ticket) running.controller.abort();
  }

  /** Only a commit changes the file or its write-ahead log. Writes go on in memory meanwhile. */
  copyTo(path: string): Promise<void> {
    return this.#inOrder(async () => {
      for (const suffix of ["", ".wal"].filter((suffix) => existsSync(this.path + suffix)))
        await copyFile(this.path + suffix, path + suffix, constants.COPYFILE_FICLONE);
    });
  }

  async close(): Promise<void> {
    await this.#stopQueries("the database is closing");
    await this.sync().catch(() => {});
    this.#recent.close();
    this.#writer.close();
    this.instance.closeSync();
  }

  async #store(): Promise<void> {
    const writes = await this.#inTurn(() => [...this.#recent.writes]);
    if (writes.length === 0) return;
    await this.#writer.commit(writes);
    await this.#inTurn(() => this.#recent.forget(writes.length));
  }

  /** Gives the number of rows changed. A commit that is short of memory may stop it while it waits for that commit. */
  async #change(connection: DuckDBConnection, sql: string, signal: AbortSignal): Promise<number> {
    const [turn, done] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    this.#inOrder(() => {
      turn.resolve();
      return done.promise;
    });
    try {
      await unlessAborted(turn.promise, signal);
      return (await connection.run(sql)).rowsChanged;
    } finally {
      done.resolve();
    }
  }

  /** Gives the work a connection of its own, and a signal that its ticket or a write may abort. */
  #read<T>(
    ticket: number,
    work: (connection: DuckDBConnection, signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const controller = new AbortController();
    const result = this.instance
      .connect()
      .then((connection) => work(connection, controller.signal).finally(() => connection.closeSync()));
    this.#running.set(result, { ticket, controller });
    return result.finally(() => this.#running.delete(result));
  }

  #start(
    connection: DuckDBConnection,
    { sql, parameters, tables }: Statement,
    how: "start" | "startStream",
    signal: AbortSignal,
  ): Promise<DuckDBPendingResult> {
    if (!this.#recent.touches(tables))
      return startQuery(connection, `${withClause(tables)} ${sql}`, parameters, how);
    return this.#inTurn(async () => {
      signal.throwIfAborted();
      // The transaction's view of each catalog is fixed once the query names it.
      const [overlay] = await Promise.all([this.#recent.overlay(tables), connection.run("BEGIN")]);
      return startQuery(connection, `${overlay} ${sql}`, parameters, how);
    });
  }

  #stopQueries(reason: string): Promise<unknown> {
    for (const { controller } of this.#running.values()) controller.abort(new Error(reason));
    return Promise.allSettled(this.#running.keys());
  }
}
