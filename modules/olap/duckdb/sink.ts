import type { Row, TableSchema } from "../../model/mod.ts";
import { type Plan, QueryError } from "../../query/mod.ts";
import type { BatchMark, Sink, TableChanges } from "../sink.ts";
import { compile, compileCount, rowReader } from "../sql/compiler.ts";
import { blockMaker } from "./blocks.ts";
import { DuckDbDialect } from "./dialect.ts";
import { Labels } from "./labels.ts";
import { LABELS, LAST_BATCH } from "./layout.ts";
import { type Block, OUT_OF_MEMORY, type Statement } from "./protocol.ts";
import { type Remote, remoteDatabase } from "./remote.ts";

export interface DuckDbOptions {
  /** Queries that need more spill to disk beside the database. */
  readonly memoryBytesMax: number;
  readonly labelCharsMax?: number;
}

/** The embedded sink. The batches that wait while one transaction commits become the next, so none is ever stored in part. */
export class DuckDbSink implements Sink {
  readonly writesInFlightMax = 100;
  readonly #blockMakers = new WeakMap<TableSchema, ReturnType<typeof blockMaker>>();
  #sent: Promise<unknown> = Promise.resolve();
  #committed: Promise<void> = Promise.resolve();
  #lastTicket = 0;

  private constructor(
    private readonly remote: Remote,
    private readonly labels: Labels,
    private lastNumber: number,
  ) {}

  static async open(path: string, { memoryBytesMax, labelCharsMax }: DuckDbOptions): Promise<DuckDbSink> {
    const remote = remoteDatabase();
    await remote("open", [path, memoryBytesMax]);
    await remote("prepare", [[LABELS]]);
    const labels = await Labels.open((statement) => remote("select", [statement, 0]), labelCharsMax);
    return new DuckDbSink(remote, labels, (await storedMark(remote))?.number ?? 0);
  }

  prepare(tables: readonly TableSchema[]): Promise<void> {
    return this.remote("prepare", [
      tables.map(({ name, columns, key, time, events }) => ({ name, columns, key, time, events })),
    ]);
  }

  async lastBatches(): Promise<BatchMark[]> {
    const mark = await storedMark(this.remote);
    return mark ? [mark] : [];
  }

  async write(mark: BatchMark, tables: readonly TableChanges[]): Promise<void> {
    if (mark.number <= this.lastNumber) return this.#sent.then(() => this.#committed);
    this.lastNumber = mark.number;
    const sent = this.#sent.then(async () => {
      if (!this.labels.allCached) await this.#committed.then(() => this.labels.load(tables));
      const blocks = tables.flatMap((changes) => this.#blocksOf(mark, changes));
      blocks.push(...this.#blocksOf(mark, this.labels.takeNew()));
      const write = { batch: mark.number, mark: JSON.stringify(mark), blocks };
      this.#committed = this.remote(
        "write",
        [write],
        blocks.map(({ data }) => data),
      );
      return { committed: this.#committed };
    });
    this.#sent = sent;
    return (await sent).committed;
  }

  async query(plan: Plan, signal?: AbortSignal): Promise<Row[]> {
    const dialect = new DuckDbDialect();
    const rows = await this.#select({ sql: compile(plan, dialect), parameters: dialect.parameters }, signal);
    return rows.map(rowReader(plan));
  }

  async count(plan: Plan, signal?: AbortSignal): Promise<number> {
    const dialect = new DuckDbDialect();
    const [[count] = []] = await this.#select(
      { sql: compileCount(plan, dialect), parameters: dialect.parameters },
      signal,
    );
    return Number(count);
  }

  close(): Promise<void> {
    return this.remote("close", []);
  }

  #blocksOf({ number }: BatchMark, { table, changes }: TableChanges): Block[] {
    if (changes.length === 0) return [];
    return [this.#blockMakers.getOrInsertComputed(table, blockMaker)(number, changes, this.labels.codeOf)];
  }

  async #select(statement: Statement, signal?: AbortSignal): Promise<unknown[][]> {
    signal?.throwIfAborted();
    const ticket = ++this.#lastTicket;
    const cancel = (): unknown => this.remote("cancel", [ticket]).catch(() => {});
    signal?.addEventListener("abort", cancel);
    try {
      return await this.remote("select", [statement, ticket]);
    } catch (error) {
      signal?.throwIfAborted();
      if (!OUT_OF_MEMORY.test(String(error))) throw error;
      throw new QueryError(
        "result_too_large",
        "The query needs more memory than there is: narrow it, or raise FRESHET_SINK_MEMORY_MB",
      );
    } finally {
      signal?.removeEventListener("abort", cancel);
    }
  }
}

async function storedMark(remote: Remote): Promise<BatchMark | null> {
  const [[mark] = []] = await remote("select", [
    { sql: `SELECT mark FROM ${LAST_BATCH}`, parameters: [] },
    0,
  ]);
  return JSON.parse(String(mark));
}
