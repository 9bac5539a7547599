import pRetry from "p-retry";
import { unlessAborted } from "../../links/mod.ts";
import type { Row, TableSchema } from "../../model/mod.ts";
import { type Pairing, type Plan, QueryError } from "../../query/mod.ts";
import type { BatchMark, Sink, TableChanges, TakeRows, Translation } from "../sink.ts";
import { compile, compileCount, compileUnmatched, rowReader } from "../sql/compiler.ts";
import {
  refuseSql,
  type SqlAnswer,
  type SqlRequest,
  sqlAnswer,
  type TextResult,
  tooLargeSql,
} from "../sql/user-sql.ts";
import { blockMaker, bytesIn } from "./blocks.ts";
import { DuckDbDialect } from "./dialect.ts";
import { Labels } from "./labels.ts";
import { bytesSql, LABELS, LAST_BATCH, literal } from "./layout.ts";
import { type Block, OUT_OF_MEMORY, type Statement } from "./protocol.ts";
import { type Remote, remoteDatabase } from "./remote.ts";
import { Inspection } from "./sql/inspection.ts";
import { userStatement } from "./sql/statement.ts";

export interface DuckDbOptions {
  /** Queries that need more spill to disk beside the database. */
  readonly memoryBytesMax: number;
  readonly labelCharsMax?: number;
}

/** The errors that a statement brings on itself. */
const MISTAKES =
  /^DuckDB: (?:[^:]*: )?((Binder|Catalog|Parser|Conversion|Invalid Input|Out of Range|Not implemented|Syntax) Error: .*)/s;

/** The embedded sink. Queries see a batch at once. The batches since the last `sync` share a transaction, so none is stored in part. */
export class DuckDbSink implements Sink {
  readonly writesInFlightMax = 100;
  readonly #blockMakers = new WeakMap<TableSchema, ReturnType<typeof blockMaker>>();
  #sent: Promise<unknown> = Promise.resolve();
  #written: Promise<void> = Promise.resolve();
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
    // Writes wait for these, so they must outlast a query that has taken all the memory.
    const select = (statement: Statement): Promise<unknown[][]> =>
      pRetry(() => remote("select", [statement, 0]), {
        minTimeout: 100,
        shouldRetry: ({ error }) => OUT_OF_MEMORY.test(error.message),
      });
    const labels = await Labels.open(select, labelCharsMax);
    return new DuckDbSink(remote, labels, (await storedMark(remote))?.number ?? 0);
  }

  prepare(tables: readonly TableSchema[]): Promise<void> {
    return this.remote("prepare", [
      tables.map(({ name, columns, key, time, events }) => ({ name, columns, key, time, events })),
    ]);
  }

  async lastBatches(): Promise<BatchMark[]> {
    await this.sync();
    const mark = await storedMark(this.remote);
    return mark ? [mark] : [];
  }

  async write(mark: BatchMark, tables: readonly TableChanges[]): Promise<void> {
    if (mark.number <= this.lastNumber) return this.#sent.then(() => this.#written);
    this.lastNumber = mark.number;
    const sent = this.#sent.then(async () => {
      if (!this.labels.allCached) await this.#written.then(() => this.labels.load(tables));
      const blocks = tables.flatMap((changes) => this.#blocksOf(mark, changes));
      blocks.push(...this.#blocksOf(mark, this.labels.takeNew()));
      const bytes = blocks.reduce((sum, block) => sum + bytesIn(block), 0);
      const write = { bytes, mark: JSON.stringify(mark), blocks };
      this.#written = this.remote(
        "write",
        [write],
        blocks.map(({ data }) => data),
      );
      return { written: this.#written };
    });
    this.#sent = sent;
    return (await sent).written;
  }

  async sync(): Promise<void> {
    await this.#sent;
    await this.remote("sync", []);
  }

  expire({ name }: TableSchema, beforeMs: number): Promise<void> {
    return this.remote("expire", [name, beforeMs]);
  }

  async query(plan: Plan, signal?: AbortSignal): Promise<Row[]> {
    const dialect = new DuckDbDialect();
    const rows = await this.#select(dialect.statement(compile(plan, dialect)), signal);
    return rows.map(rowReader(plan));
  }

  async count(plan: Plan, signal?: AbortSignal): Promise<number> {
    const dialect = new DuckDbDialect();
    const [[count] = []] = await this.#select(dialect.statement(compileCount(plan, dialect)), signal);
    return Number(count);
  }

  scan(plan: Plan, take: TakeRows, signal: AbortSignal): Promise<void> {
    const dialect = new DuckDbDialect();
    const read = rowReader(plan);
    return this.#withTicket(signal, async (ticket) => {
      try {
        let page = await this.remote("nextPage", [dialect.statement(compile(plan, dialect)), ticket]);
        for (; page; page = await this.remote("nextPage", [null, ticket])) await take(page.map(read));
        signal.throwIfAborted();
      } finally {
        await this.remote("cancel", [ticket]);
      }
    });
  }

  async select(request: SqlRequest, signal: AbortSignal): Promise<SqlAnswer> {
    const { sql, tables, zone } = request;
    const run = async (statement: Statement): Promise<TextResult> => {
      const result = await this.#withTicket(signal, (ticket) =>
        unlessAborted(this.remote("selectTexts", [statement, zoneName(zone), ticket]), signal),
      ).catch((error: Error) => {
        const [, mistake] = MISTAKES.exec(error.message) ?? [];
        return mistake ? refuseSql(mistake.replace(/\s+LINE \d+:.*/s, "")) : Promise.reject(error);
      });
      return result ?? tooLargeSql();
    };
    const parsing = `SELECT json_serialize_sql(${literal(sql)}, skip_null := true, skip_empty := true)`;
    const { rows } = await run({ sql: parsing, parameters: [], tables: [] });
    const statement = userStatement(request, new Inspection(String(rows[0]?.[0]), tables));
    return sqlAnswer(await run(statement), statement.tables, zone);
  }

  async unmatched(pairing: Pairing, signal?: AbortSignal): Promise<Row[]> {
    const dialect = new DuckDbDialect();
    const rows = await this.#select(dialect.statement(compileUnmatched(pairing, dialect)), signal);
    return rows.map(rowReader({ ...pairing.own, totals: [] }));
  }

  async translate(plan: Plan): Promise<Translation> {
    const dialect = new DuckDbDialect();
    const { sql, parameters } = dialect.statement(compile(plan, dialect));
    return { language: "sql", sql, parameters };
  }

  async bytesOf({ name }: TableSchema): Promise<number> {
    await this.sync();
    const [[bytes] = []] = await this.#select({ sql: bytesSql(name), parameters: [], tables: [] });
    return Number(bytes);
  }

  async copyTo(path: string): Promise<void> {
    await this.sync();
    await this.remote("copyTo", [path]);
  }

  close(): Promise<void> {
    return this.remote("close", []);
  }

  #blocksOf({ number }: BatchMark, { table, changes }: TableChanges): Block[] {
    if (changes.length === 0) return [];
    return [this.#blockMakers.getOrInsertComputed(table, blockMaker)(number, changes, this.labels.codeOf)];
  }

  #select(statement: Statement, signal?: AbortSignal): Promise<unknown[][]> {
    return this.#withTicket(signal, (ticket) => this.remote("select", [statement, ticket]));
  }

  async #withTicket<T>(signal: AbortSignal | undefined, work: (ticket: number) => Promise<T>): Promise<T> {
    signal?.throwIfAborted();
    const ticket = ++this.#lastTicket;
    const cancel = (): unknown => this.remote("cancel", [ticket]).catch(() => {});
    signal?.addEventListener("abort", cancel);
    try {
      return await work(ticket);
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

/** DuckDB would drop the minutes of a fixed offset. */
function zoneName({ timezone }: SqlRequest["zone"]): string {
  if (/:(?!00)/.test(timezone)) refuseSql(`DuckDB has no zone ${timezone}: use a name such as Asia/Kolkata`);
  return timezone.replace(/^[+-]/, "UTC$&");
}

async function storedMark(remote: Remote): Promise<BatchMark | null> {
  const [[mark] = []] = await remote("select", [
    { sql: `SELECT mark FROM ${LAST_BATCH}`, parameters: [], tables: [] },
    0,
  ]);
  return JSON.parse(String(mark));
}
