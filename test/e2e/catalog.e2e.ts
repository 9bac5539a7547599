import { expect, test } from "bun:test";
import { byName, findsEveryFault } from "../support/checks.ts";
import { scratchDatabase } from "./support/clickhouse.ts";
import { namespaceIn } from "./support/elasticsearch.ts";
import { service } from "./support/services.ts";

test("checks, sizes and explain work on ClickHouse", async () => {
  await using database = scratchDatabase((await service("clickhouse")).url);
  const { tables, explained } = await findsEveryFault(database.settings);
  expect(byName(tables).invoices.bytes).toBeGreaterThan(0);
  expect(explained).toMatchObject({
    sink: "clickhouse",
    queries: [{ language: "sql", statement: expect.stringContaining("'PT'") }],
  });
});

test("checks, sizes and explain work on Elasticsearch", async () => {
  await using cluster = namespaceIn((await service("elasticsearch")).url);
  const { tables, explained } = await findsEveryFault(cluster.settings);
  expect(byName(tables).invoices.bytes).toBeGreaterThan(0);
  const [, path, body] = explained.queries[0].statement.match(/^GET (\S+)\n(.*)/s);
  const { aggregations } = await cluster.call("POST", path, JSON.parse(body));
  expect(JSON.stringify(aggregations)).toContain(String(10_116 * 1200 + 5 * 50 + 1));
});
