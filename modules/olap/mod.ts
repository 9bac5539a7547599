// Where tables are stored and plans are run: the sink port and its adapters.
export * from "./duckdb/sink.ts";
export * from "./publishing-sink.ts";
export * from "./sink.ts";
export { SQL_BYTES_MAX, type SqlAnswer, type SqlRequest } from "./sql/user-sql.ts";

// A server's client takes time and memory to load, so each is loaded when it is asked for.
export const loadClickHouse = () => import("./clickhouse/sink.ts");
export const loadElasticsearch = () => import("./elasticsearch/sink.ts");
