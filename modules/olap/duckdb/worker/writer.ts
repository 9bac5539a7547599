import { setImmediate, setTimeout } from "node:timers/promises";
import type { DuckDBConnection } from "@duckdb/node-api";
import type { TableSchema } from "../../../model/mod.ts";
import { cleanUpSql, LAST_BATCH, literal, tableDdl } from "../layout.ts";
import type { Write } from "../protocol.ts";
import { Chunks } from "./vectors.ts";

/**
 * A transaction has a fixed cost for each table. Pausing after one in proportion to its rows keeps them
 * frequent under a light load, and makes them few and large under a heavy one.
 */
const PAUSE_MS_PER_ROW = 0.004;
const PAUSE_MS_MAX = 400;

/** Commits writes in order. Those that come during one transaction share the next. */
export class Writer {
  readonly #tables = new Map<string, { readonly schema: TableSchema; readonly chunks: Chunks }>();
  readonly #waiting: Write[] = [];
  #committed: Promise<void> = Promise.resolve();

  #pauseUntilMs = 0;

  constructor(private readonly connection: DuckDBConnection) {}

  async prepare(tables: readonly TableSchema[]): Promise<void> {
    const lastBatch = `CREATE TABLE IF NOT EXISTS ${LAST_BATCH} AS SELECT NULL::VARCHAR AS mark`;
    await this.connection.run(["BEGIN", lastBatch, ...tables.map(tableDdl), "COMMIT"].join(";\n"));
    for (const schema of tables) this.#tables.set(schema.name, { schema, chunks: new Chunks(schema) });
  }

  write(write: Write): Promise<void> {
    if (this.#waiting.push(write) === 1) this.#committed = this.#committed.then(() => this.#commitWaiting());
    return this.#committed;
  }

  async close(): Promise<void> {
    await this.#committed.catch(() => {});
    this.connection.closeSync();
  }

  async #commitWaiting(): Promise<void> {
    const pauseMs = this.#pauseUntilMs - performance.now();
    if (pauseMs >= 1) await setTimeout(pauseMs);
    await this.connection.run("BEGIN");
    const writes = this.#waiting.splice(0);
    const allBlocks = writes.flatMap((write) => write.blocks);
    const statements = [`UPDATE ${LAST_BATCH} SET mark = ${literal(writes.at(-1)?.mark ?? "null")}`];
    const tb = performance.now();
    for (const [name, blocks] of Map.groupBy(allBlocks, (block) => block.table)) {
      const table = this.#tables.get(name);
      if (!table) throw new Error(`${name} was not prepared`);
      const appender = await this.connection.createAppender(name);
      try {
        for (const block of blocks)
          for (const chunk of table.chunks.of(block)) appender.appendDataChunk(chunk);
      } finally {
        appender.closeSync();
      }
      const times = blocks.flatMap((block) => block.replaces ?? []);
      if (times.length > 0) statements.push(cleanUpSql(table.schema, writes[0]?.batch ?? 0, times));
      await setImmediate();
    }
    const t0 = performance.now();
    await this.connection.run(statements.join(";\n"));
    const t1 = performance.now();
    await this.connection.run("COMMIT");
    const rows = allBlocks.reduce((sum, block) => sum + block.count, 0);
    this.#pauseUntilMs = performance.now() + Math.min(PAUSE_MS_MAX, rows * PAUSE_MS_PER_ROW);
    if (process.env.XL)
      console.error(
        "txn",
        writes.length,
        writes.flatMap((w) => w.blocks).reduce((a, b) => a + b.count, 0),
        Math.round(t0 - tb),
        Math.round(t1 - t0),
        Math.round(performance.now() - t1),
      );
  }
}
