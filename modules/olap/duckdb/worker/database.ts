import { availableParallelism } from "node:os";
import { DuckDBInstance } from "@duckdb/node-api";
import type { TableSchema } from "../../../model/mod.ts";
import { CATALOG, literal } from "../layout.ts";
import type { Database, Statement, Write } from "../protocol.ts";
import { select } from "./select.ts";
import { Writer } from "./writer.ts";

/** An eighth of DuckDB's usual, since each checkpoint rewrites the last row group of every table. */
const ROW_GROUP_ROWS = 16_384;

export class LocalDatabase implements Database {
  #open: { readonly instance: DuckDBInstance; readonly writer: Writer } | undefined;
  readonly #running = new Map<
    Promise<unknown>,
    { readonly ticket: number; readonly controller: AbortController }
  >();

  async open(path: string, memoryBytesMax: number): Promise<void> {
    const instance = await DuckDBInstance.create(":memory:", {
      memory_limit: `${memoryBytesMax}B`,
      temp_directory: `${path}.tmp`,
      // One core is the main thread's.
      threads: String(Math.max(1, availableParallelism() - 1)),
      // Merging row groups to drop deleted rows lengthens a checkpoint, so each does little of it.
      max_vacuum_tasks: "1",
      autoinstall_known_extensions: "false",
      autoload_known_extensions: "false",
    });
    const connection = await instance.connect();
    const options = `STORAGE_VERSION 'v2.0.0', ROW_GROUP_SIZE ${ROW_GROUP_ROWS}`;
    await connection.run(`ATTACH ${literal(path)} AS ${CATALOG} (${options}); USE ${CATALOG}`);
    this.#open = {
      instance,
      writer: new Writer(connection, () => this.#stopQueries("Out of Memory for writes")),
    };
  }

  prepare(tables: readonly TableSchema[]): Promise<void> {
    return this.#parts.writer.prepare(tables);
  }

  write(write: Write): Promise<void> {
    return this.#parts.writer.write(write);
  }

  select(statement: Statement, ticket: number): Promise<unknown[][]> {
    const controller = new AbortController();
    const rows = select(this.#parts.instance, statement, controller.signal);
    this.#running.set(rows, { ticket, controller });
    return rows.finally(() => this.#running.delete(rows));
  }

  async cancel(ticket: number): Promise<void> {
    for (const running of this.#running.values()) if (running.ticket === ticket) running.controller.abort();
  }

  async close(): Promise<void> {
    await this.#stopQueries("the database is closing");
    await this.#parts.writer.close();
    this.#parts.instance.closeSync();
  }

  #stopQueries(reason: string): Promise<unknown> {
    for (const { controller } of this.#running.values()) controller.abort(new Error(reason));
    return Promise.allSettled(this.#running.keys());
  }

  get #parts(): { readonly instance: DuckDBInstance; readonly writer: Writer } {
    if (!this.#open) throw new Error("the database is not open");
    return this.#open;
  }
}
