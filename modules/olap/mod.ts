// Where tables are stored and plans are run: the sink port and its adapters.
export * from "./duckdb/sink.ts";
export * from "./sink.ts";
