import { QueryError } from "../../../query/mod.ts";

/** A server gives no more hits than this at once. */
export const HITS_PER_PAGE = 10_000;

/** A first page that is not the last may be read twice, so it is small. A server gives 65,536 buckets at most. */
export const FIRST_PAGE_BUCKETS = 4000;
export const BUCKETS_PER_PAGE = 30_000;

/** What one step of a query may hold in memory. Groups that only pass through do not count. */
export const ROWS_HELD_MAX = 1_000_000;
export const VALUES_HELD_MAX = 8_000_000;
export const LONG_CHARS_HELD_MAX = 64 * 2 ** 20;

export function tooLarge(what: string): never {
  throw new QueryError(
    "result_too_large",
    `On Elasticsearch the query would have to hold ${what}: narrow it, or use a smaller limit and offset`,
  );
}
