// What Freshet asks of the server, whatever its defaults or the user's profile say.
import type { ClickHouseSettings } from "@clickhouse/client";
import { QUERY_TIMEOUT_MS } from "../../query/mod.ts";
import { SQL_ANSWER_BYTES_MAX } from "../sql/user-sql.ts";

const OVERFLOWS = ["read", "group_by", "sort", "result", "timeout", "set", "distinct"];

export const SELECT_SETTINGS: ClickHouseSettings = {
  // Only a read-only query is stopped when its connection closes.
  readonly: "2",
  cancel_http_readonly_queries_on_client_close: 1,
  // An error then comes as an error, and not as the end of an answer that is cut short.
  wait_end_of_query: 1,
  select_sequential_consistency: "1",
  use_query_cache: 0,
  output_format_json_quote_64bit_integers: 1,
  enable_extended_results_for_datetime_functions: 1,
  empty_result_for_aggregation_by_empty_set: 0,
  aggregate_functions_null_for_empty: 0,
  transform_null_in: 0,
  // A filter must see only the version that stands.
  optimize_move_to_prewhere_if_final: 0,
  // The versions of a row are all in one partition.
  do_not_merge_across_partitions_select_final: 1,
  // A limit may fail a query, but never shorten its answer.
  limit: "0",
  offset: "0",
  ...Object.fromEntries(OVERFLOWS.map((limit) => [`${limit}_overflow_mode`, "throw"])),
  // Freshet has limits of its own on the size of a query.
  max_ast_elements: "10000000",
  max_expanded_ast_elements: "10000000",
};

/** For an answer that is read as it comes. An error then breaks the stream, and is never written as a row. */
export const SCAN_SETTINGS: ClickHouseSettings = {
  wait_end_of_query: 0,
  http_write_exception_in_output_format: 0,
};

/** For a statement that a user wrote. Read-only at level 1 also bars settings, files and the network. */
export const USER_SQL_SETTINGS: ClickHouseSettings = {
  readonly: "1",
  allow_ddl: 0,
  max_execution_time: QUERY_TIMEOUT_MS / 1000,
  max_memory_usage: `${2 ** 30}`,
  max_result_bytes: `${SQL_ANSWER_BYTES_MAX}`,
  max_ast_elements: "50000",
  max_expanded_ast_elements: "500000",
  // As standard SQL has it, a row with no partner gets nulls.
  join_use_nulls: 1,
  enable_global_with_statement: 1,
  date_time_output_format: "iso",
  output_format_json_quote_decimals: 1,
};

export const WRITE_SETTINGS: ClickHouseSettings = {
  async_insert: 0,
  // Dropping a block's own older versions would double the cost of an insert. The first merge does it.
  optimize_on_insert: 0,
  wait_end_of_query: 1,
  // The layout bounds the partitions, and a backfill may touch them all.
  max_partitions_per_insert_block: "0",
  // These two matter only to replicated tables.
  insert_quorum: "auto",
  insert_quorum_parallel: 0,
};

/** Without these a power cut may lose an insert that was acknowledged, or both a merged part and its sources. */
const DURABILITY = [
  "fsync_after_insert = 1",
  "fsync_part_directory = 1",
  "min_rows_to_fsync_after_merge = 1",
  "min_compressed_bytes_to_fsync_after_fetch = 1",
  // Merged parts are synced, so those that they replace need not stay for the usual eight minutes.
  "old_parts_lifetime = 10",
];

/** An older server may not know these, and only works harder without them. */
const ECONOMIES_SINCE = "26.11";
const ECONOMIES = [
  // Fresh, small parts are merged many at once, so each row is rewritten fewer times.
  "merge_selector_small_parts_min_count = 12",
  "merge_selector_small_parts_max_age = 30",
  // A new part is one file, which takes a third of the syncs.
  "min_level_for_full_part_storage = 1",
  // Statistics would be worked out again for every part.
  "auto_statistics_types = ''",
];

/** For tables on a server's own disks. */
export function tableSettings(version: string): string {
  const recent = version.localeCompare(ECONOMIES_SINCE, "en", { numeric: true }) >= 0;
  return `SETTINGS ${[...DURABILITY, ...(recent ? ECONOMIES : [])].join(", ")}`;
}

/** By default the server refuses to drop or empty a table of more than 50 GB. */
export const ANY_SIZE = "SETTINGS max_table_size_to_drop = 0";
