import type { estypes } from "@elastic/elasticsearch";
import pRetry from "p-retry";
import type { TableSchema } from "../../../model/mod.ts";
import type { Span } from "../../../query/mod.ts";
import { isAbout, PartFailed } from "../cluster.ts";
import type { Place } from "../ledger.ts";
import { OTHER } from "../names.ts";
import type { Parts } from "../parts.ts";

const KEEP_ALIVE = "1m";
const WANTED = "_shards,timed_out,pit_id,hits.total,hits.hits._source,hits.hits.sort,aggregations";

export type Source = Record<string, unknown>;

/** A column may be named like something that every object inherits. */
export const memberOf = (source: unknown, name: string): unknown =>
  source && Object.hasOwn(source, name) ? (source as Source)[name] : undefined;

export interface Reply<Aggregations> {
  readonly hits: readonly estypes.SearchHit<Source>[];
  readonly total: number;
  readonly aggregations: Aggregations | undefined;
}

/** A view that was not pinned has been asked for a second page. */
class NotPinned extends Error {}

/** A table's indices for some span of time, which every search sees as they were at one moment. */
export class View {
  readonly #places: readonly Place[];
  readonly #indices: string;
  #pointInTime: string | undefined;
  #searched = false;

  constructor(
    private readonly parts: Parts,
    table: TableSchema,
    { fromMs, toMs }: Span,
    private readonly signal: AbortSignal | undefined,
    private readonly onSearch?: (request: object) => void,
  ) {
    this.#places = parts.ledger.places.filter(({ table: name, period }) => {
      if (name !== table.name) return false;
      const span = parts.periods.span(period);
      return period === OTHER || (span.fromMs < toMs && fromMs < span.toMs);
    });
    this.#indices = parts.names.covering(
      table.name,
      this.#places.map(({ period }) => period),
    );
  }

  /** Most work takes one search, and needs no point in time. The rest begins again with one. */
  async read<T>(work: () => Promise<T>, { takesSeveral }: { takesSeveral: boolean }): Promise<T> {
    const [checked, done] = await Promise.allSettled([
      this.parts.ledger.check(this.#places, this.signal),
      takesSeveral
        ? this.#pinned(work)
        : work().catch((error) => (error instanceof NotPinned ? this.#pinned(work) : Promise.reject(error))),
    ]);
    if (checked.status === "rejected") throw checked.reason;
    if (done.status === "rejected") throw done.reason;
    return done.value;
  }

  async search<Aggregations = never>(request: estypes.SearchRequest): Promise<Reply<Aggregations>> {
    this.onSearch?.(request);
    if (this.#places.length === 0) return { hits: [], total: 0, aggregations: undefined };
    const id = this.#pointInTime;
    if (!id && this.#searched) throw new NotPinned();
    this.#searched = true;
    const reply = await this.parts.cluster.client.search<Source, Aggregations>(
      {
        ...(id ? { pit: { id, keep_alive: KEEP_ALIVE } } : { index: this.#indices }),
        track_total_hits: false,
        allow_partial_search_results: false,
        filter_path: WANTED,
        ...request,
      },
      { signal: this.signal },
    );
    const { _shards: shards, timed_out, pit_id, hits, aggregations } = reply;
    if (timed_out || shards.failed > 0 || shards.successful < this.#places.length)
      throw new PartFailed(503, { type: "partial_answer", reason: "not every shard has answered" });
    this.#pointInTime &&= pit_id ?? id;
    const total = (hits?.total as estypes.SearchTotalHits | undefined)?.value ?? 0;
    return { hits: hits?.hits ?? [], total, aggregations };
  }

  async #pinned<T>(work: () => Promise<T>): Promise<T> {
    if (this.#places.length === 0) return work();
    // OpenSearch lets only so many be open, and those of other queries end soon.
    this.#pointInTime = await pRetry(() => this.#open(), {
      minTimeout: 50,
      retries: 7,
      shouldRetry: ({ error }) => isAbout(error, /too many Point In Time/i),
    });
    try {
      return await work();
    } finally {
      // It would expire anyway.
      await this.#close(this.#pointInTime).catch(() => {});
    }
  }

  async #open(): Promise<string> {
    this.signal?.throwIfAborted();
    const { client, isOpenSearch } = this.parts.cluster;
    if (!isOpenSearch)
      return (await client.openPointInTime({ index: this.#indices, keep_alive: KEEP_ALIVE })).id;
    const { pit_id } = await client.transport.request<{ pit_id: string }>({
      method: "POST",
      path: `/${encodeURIComponent(this.#indices)}/_search/point_in_time`,
      querystring: { keep_alive: KEEP_ALIVE, allow_partial_pit_creation: false },
    });
    return pit_id;
  }

  #close(id: string): Promise<unknown> {
    const { client, isOpenSearch } = this.parts.cluster;
    return isOpenSearch
      ? client.transport.request({ method: "DELETE", path: "/_search/point_in_time", body: { pit_id: [id] } })
      : client.closePointInTime({ id });
  }
}
