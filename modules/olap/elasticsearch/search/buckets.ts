import type { estypes } from "@elastic/elasticsearch";
import { BUCKETS_PER_PAGE, FIRST_PAGE_BUCKETS } from "./limits.ts";
import type { Query } from "./logic.ts";
import type { View } from "./view.ts";

export type BucketSource = estypes.AggregationsCompositeAggregationSource;
export type Metrics = Record<string, estypes.AggregationsAggregationContainer>;

/** Its key has a value for each source, by the source's position. Its other properties are the metrics. */
export interface Bucket {
  readonly key: Record<number, unknown>;
  readonly doc_count: number;
  readonly [metric: string]: unknown;
}

/**
 * Null comes first, or last if descending. With `missing_order: "last"`, an index that lacks the text at which a page
 * ended would skip its next one.
 */
export const valuesOf = (field: string, descending = false): BucketSource => ({
  terms: { field, order: descending ? "desc" : "asc", missing_bucket: true },
});

/**
 * Every combination of the sources' values, in their order, a page at a time. Unlike `terms` and
 * `cardinality`, a composite aggregation leaves nothing out and estimates nothing.
 */
export async function* bucketPages(
  view: View,
  query: Query,
  sources: readonly BucketSource[],
  aggs: Metrics = {},
): AsyncGenerator<readonly Bucket[]> {
  if (sources.length === 0) {
    const all = { filter: { match_all: {} }, aggs };
    const { aggregations } = await view.search<{ all: Bucket }>({ size: 0, query, aggs: { all } });
    yield [{ doc_count: 0, ...aggregations?.all, key: {} }];
    return;
  }
  const named = sources.map((source, at) => ({ [at]: source }));
  let after: estypes.AggregationsCompositeAggregateKey | undefined;
  for (let size = FIRST_PAGE_BUCKETS; ; size = BUCKETS_PER_PAGE) {
    const { aggregations } = await view.search<{ page: { buckets: Bucket[]; after_key: typeof after } }>({
      size: 0,
      query,
      aggs: { page: { composite: { sources: named, size, after }, aggs } },
    });
    const buckets = aggregations?.page.buckets ?? [];
    yield buckets;
    if (buckets.length < size) return;
    after = aggregations?.page.after_key;
  }
}
