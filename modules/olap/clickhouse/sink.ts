import { ServerError } from "../../links/mod.ts";
import type { Row, TableSchema } from "../../model/mod.ts";
import type { Pairing, Plan } from "../../query/mod.ts";
import { Flushes } from "../flushes.ts";
import { shardWriter } from "../shard-writer.ts";
import type {
  BatchMark,
  ServerSinkOptions,
  ShardWriter,
  Sink,
  TableChanges,
  TakeRows,
  Translation,
} from "../sink.ts";
import { compile, compileCount, compileUnmatched, rowReader } from "../sql/compiler.ts";
import { refuseTable, type SqlAnswer, type SqlRequest, sqlAnswer } from "../sql/user-sql.ts";
import { Catalog } from "./catalog.ts";
import { ClickHouseDialect } from "./dialect.ts";
import { Journal } from "./journal.ts";
import { Layout } from "./layout.ts";
import { Server } from "./server.ts";
import { namesRead, parsingSql, requireOneLineNames, textResult, tidyingSql, userSql } from "./user-sql.ts";
import { type Blocks, Writer } from "./writer.ts";

const CONNECT_PATIENCE_MS = 20_000;
/** A query rests on a check of the server that is no older than this. */
const CHECK_LASTS_MS = 1000;

/** Tables in ClickHouse, which one process writes, or the shards of a group. */
export class ClickHouseSink implements Sink {
  /** Small batches come far more often than flushes. The caller bounds their bytes. */
  readonly writesInFlightMax = 1000;
  readonly #flushes: Flushes<Blocks>;
  readonly #dialect: ClickHouseDialect;
  #checkedMs = -Infinity;

  private constructor(
    private readonly server: Server,
    private readonly layout: Layout,
    private readonly catalog: Catalog,
    private readonly journal: Journal,
  ) {
    this.#dialect = new ClickHouseDialect(layout);
    this.#flushes = new Flushes(new Writer(server, layout, journal), journal.lastBatch);
  }

  static async open(options: ServerSinkOptions): Promise<ClickHouseSink> {
    const { url, namespace, generation, zone, links, isShared } = options;
    if (!["/", `/${namespace}`].includes(new URL(url).pathname))
      throw new ServerError(
        "FRESHET_SINK_URL must have no path: FRESHET_NAMESPACE names ClickHouse's database",
      );
    const server = new Server(url, links);
    const layout = new Layout(namespace, generation, zone);
    try {
      return await server.connect(async () => {
        const catalog = await Catalog.open(server, layout, AbortSignal.timeout(CONNECT_PATIENCE_MS));
        const journal = await Journal.open(server, layout, catalog);
        if (!isShared) await journal.load(links.notices);
        return new ClickHouseSink(server, layout, catalog, journal);
      });
    } catch (error) {
      await server.close();
      throw error;
    }
  }

  prepare(tables: readonly TableSchema[], hidden = false): Promise<void> {
    return this.server.persist(() => this.catalog.prepare(tables, hidden));
  }

  async lastBatches(): Promise<BatchMark[]> {
    return [...this.journal.marks];
  }

  write(mark: BatchMark, tables: readonly TableChanges[]): Promise<void> {
    return this.#flushes.add(mark, tables);
  }

  async writerFor(shard: number): Promise<ShardWriter> {
    await this.server.persist(() => this.journal.check());
    return shardWriter(this, this.#flushes, shard, this.journal.batchOf(shard));
  }

  expire(table: TableSchema, beforeMs: number): Promise<void> {
    return this.server.persist(() => this.catalog.dropMonths(table, beforeMs));
  }

  async query(plan: Plan, signal?: AbortSignal): Promise<Row[]> {
    return (await this.#answer(compile(plan, this.#dialect), signal)).map(quotedRowReader(plan));
  }

  scan(plan: Plan, take: TakeRows, signal: AbortSignal): Promise<void> {
    const read = quotedRowReader(plan);
    return this.server.attempt(async () => {
      await this.#checkIfDue();
      for await (const page of this.server.pages(compile(plan, this.#dialect), signal))
        await take(page.map(read));
    });
  }

  select(request: SqlRequest, signal: AbortSignal): Promise<SqlAnswer> {
    const { sql, tables, zone } = request;
    const { server, layout } = this;
    const run = (statement: string) => server.answerUser(statement, layout.database, layout.timezone, signal);
    return server.attempt(async () => {
      const [tree, existing] = await Promise.all([
        run(parsingSql(sql)),
        this.catalog.names(),
        this.#checkIfDue(),
      ]);
      requireOneLineNames(String((await run(tidyingSql(sql))).data[0]));
      const names = namesRead(tree.data.map(String), tables);
      const read = tables.filter(({ name }) => names.delete(name));
      // The tree does not name WITH queries. What is left is one of those, or nothing, unless the database has it.
      for (const name of names.intersection(existing)) refuseTable(name, tables);
      const result = textResult(await run(userSql(request, read, layout)));
      return sqlAnswer(
        result,
        read.map(({ name }) => name),
        zone,
      );
    });
  }

  async unmatched(pairing: Pairing, signal?: AbortSignal): Promise<Row[]> {
    const rows = await this.#answer(compileUnmatched(pairing, this.#dialect), signal);
    return rows.map(quotedRowReader({ ...pairing.own, totals: [] }));
  }

  async count(plan: Plan, signal?: AbortSignal): Promise<number> {
    const [[count] = []] = await this.#answer(compileCount(plan, this.#dialect), signal);
    return Number(count);
  }

  async translate(plan: Plan): Promise<Translation> {
    return { language: "sql", sql: compile(plan, this.#dialect), parameters: [] };
  }

  bytesOf({ name }: TableSchema): Promise<number> {
    return this.server.attempt(() => this.catalog.bytesOf(name));
  }

  /** Removes this generation's tables, views and marks. All that is left to do then is to close. */
  async drop(): Promise<void> {
    await this.#flushes.drained();
    await this.server.persist(() => this.catalog.drop());
  }

  async close(): Promise<void> {
    await this.#flushes.drained();
    await this.server.close();
  }

  async #answer(sql: string, signal?: AbortSignal): Promise<unknown[][]> {
    const { server } = this;
    const [rows] = await server.attempt(() => Promise.all([server.answer(sql, signal), this.#checkIfDue()]));
    return rows;
  }

  async #checkIfDue(): Promise<void> {
    const nowMs = performance.now();
    if (nowMs - this.#checkedMs < CHECK_LASTS_MS) return;
    await this.journal.check();
    this.#checkedMs = nowMs;
  }
}

/** Integers of 64 bits and more come as text. */
function quotedRowReader(plan: Plan): (values: readonly unknown[]) => Row {
  const isText = [...plan.fields, ...plan.totals].map(({ type }) => ["id", "text"].includes(type.kind));
  const unquoted = (value: unknown, at: number): unknown =>
    typeof value === "string" && !isText[at] ? BigInt(value) : value;
  const read = rowReader(plan);
  return (values) => read(values.map(unquoted));
}
