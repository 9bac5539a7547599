import { setImmediate } from "node:timers/promises";
import type { DuckDBConnection } from "@duckdb/node-api";
import type { TableSchema } from "../../../model/mod.ts";
import { quote } from "../../sql/dialect.ts";
import { cleanUpSql, LAST_BATCH, literal, PIECES, ROW_GROUP_ROWS, tableDdl } from "../layout.ts";
import { OUT_OF_MEMORY, type Write } from "../protocol.ts";
import { dropRepeats } from "./repeats.ts";
import { replacedBy, type Tables } from "./tables.ts";

const ATTEMPTS_MAX = 3;

/** The one connection that writes to the file. Its calls must not overlap. */
export class Writer {
  /** `stopQueries` frees the memory that they hold. */
  constructor(
    private readonly connection: DuckDBConnection,
    private readonly tables: Tables,
    private readonly stopQueries: () => Promise<unknown>,
  ) {}

  async prepare(schemas: readonly TableSchema[]): Promise<void> {
    const lastBatch = `CREATE TABLE IF NOT EXISTS ${LAST_BATCH} AS SELECT NULL::VARCHAR AS mark`;
    const pieces = `CREATE TABLE IF NOT EXISTS ${PIECES} (name VARCHAR, pieces VARCHAR)`;
    await this.connection.run(["BEGIN", lastBatch, pieces, ...schemas.map(tableDdl), "COMMIT"].join(";\n"));
    for (const schema of schemas) this.tables.add(schema);
  }

  /** Stores these writes in one transaction. */
  async commit(writes: readonly Write[]): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#commit(writes);
      } catch (error) {
        // A failed COMMIT has rolled back already.
        await this.connection.run("ROLLBACK").catch(() => {});
        if (attempt === ATTEMPTS_MAX || !OUT_OF_MEMORY.test(String(error))) throw error;
        await this.stopQueries();
      }
    }
  }

  async expire(table: string, beforeMs: number): Promise<void> {
    const time = this.tables.schemaOf(table).time as string;
    await this.connection.run(`DELETE FROM ${quote(table)} WHERE ${quote(time)} < ${beforeMs}`);
  }

  close(): void {
    this.connection.closeSync();
  }

  async #commit(writes: readonly Write[]): Promise<void> {
    await this.connection.run("BEGIN");
    const statements = [
      // After an UPDATE, DuckDB may put off a checkpoint for as long as any query runs.
      `DELETE FROM ${LAST_BATCH}`,
      `INSERT INTO ${LAST_BATCH} VALUES (${literal(writes.at(-1)?.mark ?? "null")})`,
      ...piecesSql(new Map(writes.flatMap((write) => write.pieces))),
    ];
    const blocks = writes.flatMap((write) => write.blocks);
    for (const [name, own] of Map.groupBy(blocks, (block) => block.table)) {
      const [schema, times] = [this.tables.schemaOf(name), replacedBy(own)];
      if (times && own.reduce((rows, { count }) => rows + count, 0) >= ROW_GROUP_ROWS)
        dropRepeats(schema, own);
      await this.tables.append(this.connection, name, own);
      if (times) statements.push(cleanUpSql(schema, own[0]?.batch ?? 0, times, "drop"));
      // Lets queries take a turn.
      await setImmediate();
    }
    await this.connection.run([...statements, "COMMIT"].join(";\n"));
  }
}

function piecesSql(lists: ReadonlyMap<string, string>): string[] {
  if (lists.size === 0) return [];
  return [
    `DELETE FROM ${PIECES} WHERE name IN (${[...lists.keys()].map(literal)})`,
    `INSERT INTO ${PIECES} VALUES ${Array.from(lists, (row) => `(${row.map(literal)})`)}`,
  ];
}
