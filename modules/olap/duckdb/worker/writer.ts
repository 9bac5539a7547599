import { setImmediate, setTimeout } from "node:timers/promises";
import type { DuckDBConnection } from "@duckdb/node-api";
import type { TableSchema } from "../../../model/mod.ts";
import { cleanUpSql, LAST_BATCH, literal, tableDdl } from "../layout.ts";
import { type Block, OUT_OF_MEMORY, type Write } from "../protocol.ts";
import { Chunks } from "./vectors.ts";

/**
 * A transaction has a fixed cost for each table. Pausing after a large one, in proportion to its rows,
 * makes them few under a heavy load, and leaves them frequent under a light one.
 */
const SMALL_TRANSACTION_ROWS = 25_000;
const PAUSE_MS_PER_ROW = 0.01;
const PAUSE_MS_MAX = 700;

/** A checkpoint holds up writes, so under a light load each is kept short. Under a heavy one they are kept few. */
const CHECKPOINT_BYTES_MIN = 8 * 2 ** 20;
const TRANSACTIONS_PER_CHECKPOINT = 6;

const TRANSACTION_BYTES_MAX = 64 * 2 ** 20;
const ATTEMPTS_MAX = 3;

const bytesIn = ({ data, longTexts }: Block): number =>
  longTexts
    .flat()
    .reduce<number>((sum, text) => sum + (typeof text === "string" ? text.length : 0), data.byteLength);

/** Writes that commit together. */
interface Transaction {
  readonly writes: Write[];
  bytes: number;
}

/** Commits writes in order. Those that come during one transaction share the next. */
export class Writer {
  readonly #tables = new Map<string, { readonly schema: TableSchema; readonly chunks: Chunks }>();
  /** The one that has not begun. */
  #next: Transaction | null = null;
  #committed: Promise<void> = Promise.resolve();
  #pauseUntilMs = 0;

  /** `stopQueries` frees the memory that they hold. */
  constructor(
    private readonly connection: DuckDBConnection,
    private readonly stopQueries: () => Promise<unknown>,
  ) {}

  async prepare(tables: readonly TableSchema[]): Promise<void> {
    const lastBatch = `CREATE TABLE IF NOT EXISTS ${LAST_BATCH} AS SELECT NULL::VARCHAR AS mark`;
    await this.connection.run(["BEGIN", lastBatch, ...tables.map(tableDdl), "COMMIT"].join(";\n"));
    for (const schema of tables) this.#tables.set(schema.name, { schema, chunks: new Chunks(schema) });
  }

  write(write: Write): Promise<void> {
    if (!this.#next || this.#next.bytes >= TRANSACTION_BYTES_MAX) {
      const next: Transaction = { writes: [], bytes: 0 };
      this.#next = next;
      this.#committed = this.#committed.then(() => this.#run(next));
    }
    this.#next.writes.push(write);
    this.#next.bytes += write.blocks.reduce((sum, block) => sum + bytesIn(block), 0);
    return this.#committed;
  }

  async close(): Promise<void> {
    await this.#committed.catch(() => {});
    this.connection.closeSync();
  }

  async #run(transaction: Transaction): Promise<void> {
    const pauseMs = this.#pauseUntilMs - performance.now();
    if (pauseMs >= 1 && this.#next === transaction) await setTimeout(pauseMs);
    if (this.#next === transaction) this.#next = null;
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#commit(transaction);
      } catch (error) {
        // A failed COMMIT has rolled back already.
        await this.connection.run("ROLLBACK").catch(() => {});
        if (attempt === ATTEMPTS_MAX || !OUT_OF_MEMORY.test(String(error))) throw error;
        await this.stopQueries();
      }
    }
  }

  async #commit({ writes, bytes }: Transaction): Promise<void> {
    await this.connection.run("BEGIN");
    const blocks = writes.flatMap((write) => write.blocks);
    const rows = blocks.reduce((sum, block) => sum + block.count, 0);
    const statements = [
      `SET checkpoint_threshold = '${Math.max(CHECKPOINT_BYTES_MIN, bytes * TRANSACTIONS_PER_CHECKPOINT)}B'`,
      // After an UPDATE, DuckDB may put off a checkpoint for as long as any query runs.
      `DELETE FROM ${LAST_BATCH}`,
      `INSERT INTO ${LAST_BATCH} VALUES (${literal(writes.at(-1)?.mark ?? "null")})`,
    ];
    for (const [name, own] of Map.groupBy(blocks, (block) => block.table)) {
      statements.push(...(await this.#append(name, own, writes[0]?.batch ?? 0)));
      // Lets queries take a turn.
      await setImmediate();
    }
    await this.connection.run([...statements, "COMMIT"].join(";\n"));
    this.#pauseUntilMs =
      performance.now() + Math.min(PAUSE_MS_MAX, (rows - SMALL_TRANSACTION_ROWS) * PAUSE_MS_PER_ROW);
  }

  /** Gives the SQL that must follow. */
  async #append(name: string, blocks: readonly Block[], firstBatch: number): Promise<string[]> {
    const table = this.#tables.get(name);
    if (!table) throw new Error(`${name} was not prepared`);
    const appender = await this.connection.createAppender(name);
    try {
      for (const block of blocks) for (const chunk of table.chunks.of(block)) appender.appendDataChunk(chunk);
    } finally {
      appender.closeSync();
    }
    const times = blocks.flatMap((block) => block.replaces ?? []);
    return times.length > 0 ? [cleanUpSql(table.schema, firstBatch, times)] : [];
  }
}
