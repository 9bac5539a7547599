import { isDeepStrictEqual } from "node:util";
import type { Row, TableSchema } from "../../model/mod.ts";
import type { Plan } from "../../query/mod.ts";
import { Flushes } from "../flushes.ts";
import type { BatchMark, ServerSinkOptions, Sink, TableChanges, TakeRows, Translation } from "../sink.ts";
import { Aliases } from "./aliases.ts";
import { Cluster } from "./cluster.ts";
import { Indices } from "./indices.ts";
import { Ledger } from "./ledger.ts";
import { NightlyMerges } from "./merges.ts";
import { Names } from "./names.ts";
import type { Parts } from "./parts.ts";
import { type PeriodLength, Periods } from "./periods.ts";
import { Searcher } from "./search/searcher.ts";
import { Strays } from "./strays.ts";
import { type Documents, Writer } from "./writer.ts";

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
  readonly #strays: Strays;
  readonly #flushes: Flushes<Documents>;
  readonly #merges: NightlyMerges;

  private constructor(
    options: ElasticsearchOptions & { now: () => number },
    private readonly parts: Parts,
    private readonly aliases: Aliases,
  ) {
    this.#strays = new Strays(parts);
    this.#flushes = new Flushes(new Writer(parts, this.#strays, options.zone), parts.ledger.lastBatch);
    this.#merges = new NightlyMerges(parts, options.zone, options.now, options.links.notices);
    this.#merges.start();
  }

  static async open({ now = Date.now, ...options }: ElasticsearchOptions): Promise<ElasticsearchSink> {
    const { url, links, namespace, generation, period, zone } = options;
    const names = new Names(namespace, generation);
    const cluster = new Cluster(url, links, () => ledger.check([]));
    const ledger: Ledger = new Ledger(cluster, names);
    try {
      await cluster.link.connect(() => cluster.greet(names.alias("*")).then(() => ledger.load()));
    } catch (error) {
      await cluster.close();
      throw error;
    }
    const aliases = new Aliases(cluster, names, ledger, links);
    const indices = new Indices(cluster, names, ledger, aliases);
    const parts = { cluster, names, ledger, indices, periods: new Periods(period, zone, now) };
    return new ElasticsearchSink({ ...options, now }, parts, aliases);
  }

  async prepare(tables: readonly TableSchema[], hidden = false): Promise<void> {
    const { cluster, indices, ledger } = this.parts;
    await cluster.persist(() => indices.prepare(tables, hidden));
    const places = ledger.places.filter(({ table }) => tables.some(({ name }) => name === table));
    // A crash may have come between a write and its refresh.
    await indices.refresh(places);
    await this.#strays.gather(places);
  }

  async lastBatches(): Promise<BatchMark[]> {
    return [...this.parts.ledger.marks];
  }

  async write(mark: BatchMark, tables: readonly TableChanges[]): Promise<void> {
    return this.#flushes.add(mark, tables);
  }

  /** The ledger forgets the indices first, so that a crash leaves only some that nothing counts on. */
  async expire({ name }: TableSchema, beforeMs: number): Promise<void> {
    const { ledger, periods, indices } = this.parts;
    const past = [...ledger.periodsOf(name).keys()].filter((period) => periods.span(period).toMs <= beforeMs);
    if (past.length === 0) return;
    await ledger.forget(name, past);
    await indices.sweep();
  }

  query(plan: Plan, signal?: AbortSignal): Promise<Row[]> {
    return new Searcher(this.parts, this.#strays, signal).query(plan);
  }

  count(plan: Plan, signal?: AbortSignal): Promise<number> {
    return new Searcher(this.parts, this.#strays, signal).count(plan);
  }

  scan(plan: Plan, take: TakeRows, signal: AbortSignal): Promise<void> {
    return new Searcher(this.parts, this.#strays, signal).scan(plan, take);
  }

  async translate(plan: Plan, signal?: AbortSignal): Promise<Translation> {
    const searches: object[] = [];
    const enough = new AbortController();
    const note = (search: object): void => {
      const isNew = !searches.some((known) => isDeepStrictEqual(known, search));
      if (isNew && !enough.signal.aborted && searches.push(search) === SEARCHES_SHOWN_MAX) enough.abort();
    };
    const stop = AbortSignal.any([enough.signal, ...(signal ? [signal] : [])]);
    await new Searcher(this.parts, this.#strays, stop, note).query(plan).catch((error: unknown) => {
      if (!enough.signal.aborted) throw error;
    });
    return { language: "dsl", index: this.parts.names.index(plan.table.name, "*"), searches };
  }

  async bytesOf({ name }: TableSchema): Promise<number> {
    const { cluster, names } = this.parts;
    const { _all } = await cluster.link.attempt(() =>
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
