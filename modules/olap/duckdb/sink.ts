import pRetry from "p-retry";
import type { Zone } from "../../calendar/mod.ts";
import { type Notices, unlessAborted } from "../../links/mod.ts";
import type { Rollup, Row, TableSchema } from "../../model/mod.ts";
import { type Pairing, type Plan, QueryError } from "../../query/mod.ts";
import type { BatchMark, Sink, TableChanges, TakeRows, Translation } from "../sink.ts";
import { compile, compileCount, compileUnmatched, rowReader, unsortedLabels } from "../sql/compiler.ts";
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
import { bytesSql, LABELS, LAST_BATCH } from "./layout.ts";
import { type Block, OUT_OF_MEMORY, type Statement } from "./protocol.ts";
import { type Remote, remoteDatabase } from "./remote.ts";
import { Builder, type BuilderOptions } from "./rollups/builder.ts";
import type { Choice } from "./rollups/choice.ts";
import { Rollups, stillHolds } from "./rollups/rollups.ts";
import { Inspection } from "./sql/inspection.ts";
import { Rehearsal } from "./sql/rehearsal.ts";
import { userStatement } from "./sql/statement.ts";

export interface DuckDbOptions extends BuilderOptions {
  /** Queries that need more spill to disk beside the database. */
  readonly memoryBytesMax: number;
  readonly labelCharsMax?: number;
}

const ROLLUP_ATTEMPTS_MAX = 2;
/** Enough to keep computing while DuckDB's thread pauses to tidy its files. */
const UNTAKEN_BYTES_MAX = 32 * 2 ** 20;

/** A mark as the file has it. If it is not `watched`, its writes left the rollups as they were. */
type StoredMark = BatchMark & { readonly watched?: boolean };

const TOO_DEEP = /Maximum tree depth|Max expression depth/;
/** The errors that a statement brings on itself. */
const MISTAKES =
  /^DuckDB: (?:[^:]*: )?((Binder|Catalog|Parser|Conversion|Invalid Input|Out of Range|Not implemented|Syntax) Error: .*)/s;

/** The embedded sink. Queries see a batch at once. The batches since the last `sync` share a transaction, so none is stored in part. */
export class DuckDbSink implements Sink {
  readonly writesInFlightMax = 8;
  readonly #blockMakers = new WeakMap<TableSchema, ReturnType<typeof blockMaker>>();
  readonly #rehearsal = new Rehearsal();
  #sent: Promise<unknown> = Promise.resolve();
  #written: Promise<void> = Promise.resolve();
  /** Of the writes that the thread has not yet made room for. */
  #untakenBytes = 0;
  #lastTicket = 0;
  #lastNumber: number;
  #rollups: Rollups | undefined;
  #builder: Builder | undefined;

  private constructor(
    private readonly remote: Remote,
    private readonly labels: Labels,
    private readonly options: DuckDbOptions,
    /** Of the last batch sent. */
    private last: StoredMark | null,
  ) {
    this.#lastNumber = last?.number ?? 0;
  }

  static async open(path: string, options: DuckDbOptions): Promise<DuckDbSink> {
    const { memoryBytesMax, labelCharsMax } = options;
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
    return new DuckDbSink(remote, labels, options, await storedMark(remote));
  }

  prepare(tables: readonly TableSchema[]): Promise<void> {
    return this.remote("prepare", [
      tables.map(({ name, columns, key, time, events }) => ({ name, columns, key, time, events })),
    ]);
  }

  async rollUp(declared: readonly Rollup[], zone: Zone, notices: Notices): Promise<void> {
    if (this.#rollups) return;
    const { remote, options } = this;
    const rollups = await Rollups.open(remote, declared, zone, this.last?.watched === true);
    const send = (): Promise<void> => this.#send(null, []);
    this.#rollups = rollups;
    this.#builder = new Builder({ remote, rollups, notices, send, sync: () => this.sync() }, options);
    this.#builder.wake();
  }

  /** Resolves once no rollup is left to build. */
  async rolledUp(): Promise<void> {
    await this.#builder?.wake();
  }

  async lastBatches(): Promise<BatchMark[]> {
    await this.sync();
    const stored = await storedMark(this.remote);
    if (!stored) return [];
    const { watched: _, ...mark } = stored;
    return [mark];
  }

  async write(mark: BatchMark, tables: readonly TableChanges[]): Promise<void> {
    if (mark.number <= this.#lastNumber) return this.#sent.then(() => this.#written);
    this.#lastNumber = mark.number;
    this.#builder?.noteBatch(tables.reduce((rows, { changes }) => rows + changes.length, 0));
    return this.#send(mark, tables);
  }

  async sync(): Promise<void> {
    const synced = this.#sent.then(() => this.remote("sync", []));
    this.#builder?.noteSync(synced);
    await synced;
  }

  async expire({ name }: TableSchema, beforeMs: number): Promise<void> {
    if (this.#rollups?.expire(name, beforeMs)) await this.#send(null, []).then(() => this.sync());
    await this.remote("expire", [name, beforeMs]);
  }

  async query(plan: Plan, signal?: AbortSignal): Promise<Row[]> {
    const coded = unsortedLabels(plan);
    const rows = await this.#answer((dialect) => compile(plan, dialect, coded), signal);
    return (await this.labels.speller(coded)(rows)).map(rowReader(plan));
  }

  async count(plan: Plan, signal?: AbortSignal): Promise<number> {
    const [[count] = []] = await this.#answer((dialect) => compileCount(plan, dialect), signal);
    return Number(count);
  }

  scan(plan: Plan, take: TakeRows, signal: AbortSignal): Promise<void> {
    const dialect = new DuckDbDialect();
    const coded = unsortedLabels(plan);
    const [spell, read] = [this.labels.speller(coded), rowReader(plan)];
    return this.#withTicket(signal, async (ticket) => {
      try {
        let page = await this.remote("nextPage", [dialect.statement(compile(plan, dialect, coded)), ticket]);
        for (; page; page = await this.remote("nextPage", [null, ticket]))
          await take((await spell(page)).map(read));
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
    const inspection = new Inspection(await this.#rehearsal.parse(sql, signal), tables);
    const statement = userStatement(request, inspection);
    await this.#rehearsal.plan(statement, inspection.read, signal);
    return sqlAnswer(await run(statement), statement.tables, zone);
  }

  async unmatched(pairing: Pairing, signal?: AbortSignal): Promise<Row[]> {
    const dialect = new DuckDbDialect();
    const rows = await this.#select(dialect.statement(compileUnmatched(pairing, dialect)), signal);
    return rows.map(rowReader({ ...pairing.own, totals: [] }));
  }

  async translate(plan: Plan): Promise<Translation> {
    const dialect = new DuckDbDialect((asked) => this.#rollups?.choose(asked));
    const { sql, parameters } = dialect.statement(compile(plan, dialect, unsortedLabels(plan)));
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
    this.#builder?.stop();
    this.#rehearsal.close();
    return this.remote("close", []);
  }

  /**
   * With no mark, it sends only what has changed in the rollups' lists of pieces. The thread takes calls in order, so a
   * write is visible once it is sent. Until this resolves the caller holds the rows, which cost far more than their blocks.
   */
  async #send(mark: BatchMark | null, tables: readonly TableChanges[]): Promise<void> {
    const sent = this.#sent.then(async () => {
      if (!this.labels.allCached) await this.#written.then(() => this.labels.load(tables));
      const blocks = mark ? tables.flatMap((changes) => this.#blocksOf(mark, changes)) : [];
      if (mark) blocks.push(...this.#blocksOf(mark, this.labels.takeNew()));
      const bytes = blocks.reduce((sum, block) => sum + bytesIn(block), 0);
      this.#rollups?.notice(tables);
      this.#builder?.wake();
      const last = mark ?? this.last;
      this.last = last && { ...last, watched: this.#rollups !== undefined };
      const pieces = this.#rollups?.takeUnsaved() ?? [];
      this.#written = this.remote(
        "write",
        [{ bytes, mark: JSON.stringify(this.last), blocks, pieces }],
        blocks.map(({ data }) => data),
      );
      this.#untakenBytes += bytes;
      // A failure comes out at the next `sync`.
      this.#written.catch(() => {}).then(() => (this.#untakenBytes -= bytes));
      // In an object, so that the next write does not wait for it.
      return { room: this.#untakenBytes > UNTAKEN_BYTES_MAX ? this.#written : undefined };
    });
    this.#sent = sent;
    return (await sent).room;
  }

  /** A write that overtakes the query may change rows behind a rollup that it reads. Then it is asked again, in the end with none. */
  async #answer(sqlOf: (dialect: DuckDbDialect) => string, signal?: AbortSignal): Promise<unknown[][]> {
    for (let attempt = 1; ; attempt++) {
      const choices: Choice[] = [];
      const dialect = new DuckDbDialect((plan) => {
        const choice = attempt <= ROLLUP_ATTEMPTS_MAX ? this.#rollups?.choose(plan) : undefined;
        if (choice) choices.push(choice);
        return choice;
      });
      const rows = await this.#select(dialect.statement(sqlOf(dialect)), signal);
      if (choices.every(stillHolds)) return rows;
    }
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
      // Each filter on a label or on another query is a join.
      if (TOO_DEEP.test(String(error)))
        throw new QueryError("invalid_query", "The query is too complex for DuckDB: use fewer filters");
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

async function storedMark(remote: Remote): Promise<StoredMark | null> {
  const [[mark] = []] = await remote("select", [
    { sql: `SELECT mark FROM ${LAST_BATCH}`, parameters: [], tables: [] },
    0,
  ]);
  return JSON.parse(String(mark));
}
