import { isDeepStrictEqual } from "node:util";
import type { Row, TableSchema } from "../../model/mod.ts";
import type { Plan } from "../../query/mod.ts";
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
import { Aliases } from "./aliases.ts";
import { Cluster } from "./cluster.ts";
import { Indices } from "./indices.ts";
import { LoneLedger } from "./lone/ledger.ts";
import { LoneWriter } from "./lone/writer.ts";
import { NightlyMerges } from "./merges.ts";
import { Names } from "./names.ts";
import type { Parts } from "./parts.ts";
import { type PeriodLength, Periods } from "./periods.ts";
import { Searcher } from "./search/searcher.ts";
import { SharedLedger } from "./shared/ledger.ts";
import { SharedWriter } from "./shared/writer.ts";
import type { Documents, Writer } from "./writer.ts";

/** Later searches mostly ask for further pages. */
const SEARCHES_SHOWN_MAX = 5;

export interface ElasticsearchOptions extends ServerSinkOptions {
  /** How much time each new index holds. */
  readonly period: PeriodLength;
  readonly now?: () => number;
}

/** Tables in Elasticsearch or OpenSearch: an index for each table and period, and a document for each row. */
export class ElasticsearchSink implements Sink {
  readonly writesInFlightMax = 256;
  readonly #flushes: Flushes<Documents>;
  readonly #merges: NightlyMerges;

  private constructor(
    { zone, now = Date.now, links }: ElasticsearchOptions,
    private readonly parts: Parts,
    private readonly aliases: Aliases,
    private readonly writer: Writer,
  ) {
    this.#flushes = new Flushes(writer, writer.marks.at(-1)?.number ?? 0);
    this.#merges = new NightlyMerges(parts, zone, now, links.notices);
    this.#merges.start();
  }

  static async open(options: ElasticsearchOptions): Promise<ElasticsearchSink> {
    const { url, links, namespace, generation, period, zone, isShared, now = Date.now } = options;
    const names = new Names(namespace, generation);
    const periods = new Periods(period, zone, now);
    const cluster: Cluster = new Cluster(url, links, now, () => ledger.check([]));
    const ledger = isShared ? new SharedLedger(cluster, names, periods) : new LoneLedger(cluster, names);
    const aliases = new Aliases(cluster, names, links);
    const parts = { cluster, names, ledger, periods, indices: new Indices(cluster, names, ledger, aliases) };
    const writer =
      ledger instanceof SharedLedger
        ? new SharedWriter({ ...parts, ledger }, zone)
        : new LoneWriter({ ...parts, ledger }, zone);
    try {
      await cluster.link.connect(() => cluster.greet(names.alias("*")).then(() => writer.open()));
    } catch (error) {
      await cluster.close();
      throw error;
    }
    return new ElasticsearchSink(options, parts, aliases, writer);
  }

  async prepare(tables: readonly TableSchema[], hidden = false): Promise<void> {
    const { cluster, indices } = this.parts;
    await cluster.persist(() => indices.prepare(tables, hidden));
    await this.writer.recover(tables.map(({ name }) => name));
  }

  async lastBatches(): Promise<BatchMark[]> {
    return [...this.writer.marks];
  }

  async write(mark: BatchMark, tables: readonly TableChanges[]): Promise<void> {
    return this.#flushes.add(mark, tables);
  }

  async writerFor(shard: number): Promise<ShardWriter> {
    return shardWriter(this, this.#flushes, shard, await this.writer.storedBatch(shard));
  }

  expire({ name }: TableSchema, beforeMs: number): Promise<void> {
    return this.writer.expire(name, beforeMs);
  }

  query(plan: Plan, signal?: AbortSignal): Promise<Row[]> {
    return new Searcher(this.parts, this.writer, signal).query(plan);
  }

  count(plan: Plan, signal?: AbortSignal): Promise<number> {
    return new Searcher(this.parts, this.writer, signal).count(plan);
  }

  scan(plan: Plan, take: TakeRows, signal: AbortSignal): Promise<void> {
    return new Searcher(this.parts, this.writer, signal).scan(plan, take);
  }

  async translate(plan: Plan, signal?: AbortSignal): Promise<Translation> {
    const searches: object[] = [];
    const enough = new AbortController();
    const note = (search: object): void => {
      const isNew = !searches.some((known) => isDeepStrictEqual(known, search));
      if (isNew && !enough.signal.aborted && searches.push(search) === SEARCHES_SHOWN_MAX) enough.abort();
    };
    const stop = AbortSignal.any([enough.signal, ...(signal ? [signal] : [])]);
    await new Searcher(this.parts, this.writer, stop, note).query(plan).catch((error: unknown) => {
      if (!enough.signal.aborted) throw error;
    });
    return { language: "dsl", index: this.parts.names.index(plan.table.name, "*"), searches };
  }

  async bytesOf({ name }: TableSchema): Promise<number> {
    const { cluster, names } = this.parts;
    const { _all } = await cluster.attempt(() =>
      cluster.client.indices.stats({ index: names.index(name, "*"), metric: "store" }),
    );
    return _all.primaries?.store?.size_in_bytes ?? 0;
  }

  /** Removes all that this generation has in the cluster. Only `close` may follow. */
  drop(): Promise<void> {
    return this.parts.indices.drop();
  }

  async close(): Promise<void> {
    this.#merges.stop();
    await this.#flushes.drained();
    this.aliases.release();
    await this.parts.cluster.close();
  }
}
