export const QUERY_BYTES_MAX = 2 ** 20;
/** Levels of JSON, of which each `and` or `or` takes two. */
export const QUERY_NESTING_MAX = 64;
export const FILTERS_MAX = 1000;
/** Of the values of one `match`. */
export const SEARCH_LENGTH_MAX = 200;
export const RESULT_ROWS_MAX = 500_000;
/** Rows times columns. */
export const RESULT_VALUES_MAX = 4_000_000;
export const QUERY_TIMEOUT_MS = 30_000;
