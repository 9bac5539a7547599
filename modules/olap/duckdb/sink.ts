import { type DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";
import type { Row, TableSchema } from "../../model/mod.ts";
import type { Plan } from "../../query/mod.ts";
import type { BatchMark, Sink, TableChanges } from "../sink.ts";
import { compile, compileCount, rowReader } from "../sql/compiler.ts";
import type { SqlDialect } from "../sql/dialect.ts";
import { DuckDbDialect } from "./dialect.ts";
import { Labels } from "./labels.ts";
import { LAST_BATCH, SYSTEM_DDL, tableDdl } from "./layout.ts";
import { TableWriter } from "./table-writer.ts";

export interface DuckDbOptions {
  /** Queries that need more spill to disk beside the database. */
  readonly memoryBytesMax: number;
  readonly labelCharsMax?: number;
}

/** The embedded sink. A batch is one transaction, so it is never stored in part. */
export class DuckDbSink implements Sink {
  readonly #writers = new Map<string, TableWriter>();

  private constructor(
    private readonly instance: DuckDBInstance,
    private readonly writing: DuckDBConnection,
    private readonly labels: Labels,
    private mark: BatchMark | null,
  ) {}

  static async open(path: string, { memoryBytesMax, labelCharsMax }: DuckDbOptions): Promise<DuckDbSink> {
    const instance = await DuckDBInstance.create(path, {
      memory_limit: `${memoryBytesMax}B`,
      checkpoint_threshold: "64MB",
      storage_compatibility_version: "v2.0.0",
      autoinstall_known_extensions: "false",
      autoload_known_extensions: "false",
    });
    const connection = await instance.connect();
    await connection.run(SYSTEM_DDL);
    const mark = (await connection.runAndReadAll(`SELECT mark FROM ${LAST_BATCH}`)).value(0, 0);
    return new DuckDbSink(
      instance,
      connection,
      await Labels.open(connection, labelCharsMax),
      JSON.parse(String(mark)),
    );
  }

  async prepare(tables: readonly TableSchema[]): Promise<void> {
    await this.writing.run(["BEGIN", ...tables.map(tableDdl), "COMMIT"].join(";\n"));
    for (const table of tables) this.#writers.set(table.name, new TableWriter(table, this.writing));
  }

  async lastBatch(): Promise<BatchMark | null> {
    return this.mark;
  }

  async write(mark: BatchMark, tables: readonly TableChanges[]): Promise<void> {
    if (mark.number <= (this.mark?.number ?? 0)) return;
    await this.labels.prepareFor(tables);
    await this.writing.run("BEGIN");
    const statements = [`UPDATE ${LAST_BATCH} SET mark = '${JSON.stringify(mark).replaceAll("'", "''")}'`];
    for (const { table, changes } of tables) {
      const writer = this.#writers.get(table.name);
      if (!writer) throw new Error(`Cannot write ${table.name}: it was not prepared`);
      const cleanUp = await writer.append(mark.number, changes, (label) => this.labels.codeOf(label));
      if (cleanUp) statements.push(cleanUp);
    }
    await this.labels.save();
    // One call, as each has to wait its turn on a busy event loop.
    await this.writing.run([...statements, "COMMIT"].join(";\n"));
    this.mark = mark;
  }

  async query(plan: Plan, signal?: AbortSignal): Promise<Row[]> {
    return this.#select((dialect) => compile(plan, dialect), rowReader(plan), signal);
  }

  async count(plan: Plan, signal?: AbortSignal): Promise<number> {
    const [count = 0] = await this.#select(
      (dialect) => compileCount(plan, dialect),
      ([value]) => Number(value),
      signal,
    );
    return count;
  }

  async close(): Promise<void> {
    this.writing.closeSync();
    this.instance.closeSync();
  }

  async #select<T>(
    sqlIn: (dialect: SqlDialect) => string,
    read: (values: readonly unknown[]) => T,
    signal?: AbortSignal,
  ): Promise<T[]> {
    const dialect = new DuckDbDialect();
    const sql = sqlIn(dialect);
    const connection = await this.instance.connect();
    const interrupt = (): void => connection.interrupt();
    signal?.addEventListener("abort", interrupt);
    try {
      signal?.throwIfAborted();
      const rows: T[] = [];
      for await (const chunk of await connection.run(sql, dialect.values, dialect.types)) {
        for (const values of chunk.getRows()) rows.push(read(values));
      }
      return rows;
    } catch (error) {
      signal?.throwIfAborted();
      throw error;
    } finally {
      signal?.removeEventListener("abort", interrupt);
      connection.closeSync();
    }
  }
}
