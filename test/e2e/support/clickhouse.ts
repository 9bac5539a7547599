import { createClient } from "@clickhouse/client";
import { Zone } from "../../../modules/calendar/mod.ts";
import { Links } from "../../../modules/links/mod.ts";
import { ClickHouseSink } from "../../../modules/olap/clickhouse/sink.ts";
import { freshNamespace } from "./services.ts";

/** Runs SQL as a BI tool would, with none of Freshet's settings. Gives an array for each row. */
export async function sqlAt(url, query) {
  await using client = createClient({ url, log: { level: 127 } });
  if (!/^(SELECT|EXPLAIN|DESCRIBE)/.test(query)) return void (await client.command({ query }));
  return await (await client.query({ query, format: "JSONCompactEachRow" })).json();
}

/** A namespace of its own. `await using` closes its sinks and drops it. */
export function scratchDatabase(url, name = freshNamespace()) {
  const sinks = [];
  const warnings = [];
  const links = new Links({ info() {}, error() {}, warn: (message) => warnings.push(message) });
  return {
    name,
    warnings,
    settings: { FRESHET_SINK: "clickhouse", FRESHET_SINK_URL: url, FRESHET_NAMESPACE: name },
    /** `db` stands for the database. */
    sql: (query) => sqlAt(url, query.replaceAll(/\bdb\b/g, name)),
    async open(tables, options) {
      const usual = { url, namespace: name, generation: "a", zone: new Zone("Asia/Shanghai"), links };
      const sink = await ClickHouseSink.open({ ...usual, ...options });
      sinks.push(sink);
      await sink.prepare(tables);
      return sink;
    },
    async [Symbol.asyncDispose]() {
      await Promise.all(sinks.map((sink) => sink.close()));
      await sqlAt(url, `DROP DATABASE IF EXISTS ${name} SYNC`);
    },
  };
}
