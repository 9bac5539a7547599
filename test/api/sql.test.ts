import { afterAll, expect, test } from "bun:test";
import { insert, order } from "../support/records.ts";
import { sqlPromises } from "../support/sql-promises.ts";
import { openWarehouse } from "../support/warehouse.ts";

const shop = await openWarehouse();
await sqlPromises(shop, ({ file, written, url, doubling }) => [
  `FROM '${file}'`,
  `SELECT 1 WHERE 'a' IN (SELECT content FROM read_text('${file}'))`,
  `FROM read_csv('${url}')`,
  `COPY (SELECT 1) TO '${written}'`,
  `ATTACH '${written}'`,
  "SET memory_limit = '1TB'",
  "SELECT current_setting('temp_directory')",
  "FROM duckdb_settings()",
  "FROM pg_settings",
  "FROM warehouse.ods_dead_letter",
  "FROM _labels",
  'WITH "duc\u212Adb_tables" AS (SELECT 1) FROM duckdb_tables',
  "SHOW TABLES",
  "WITH RECURSIVE r AS (SELECT 1 UNION ALL FROM r) FROM r",
  `SELECT 'x' AS a0, ${doubling}`,
]);

test.each([
  ["-03:00", '"hour":12'],
  ["+05:30", "has no zone +05:30"],
])("SQL never reads the zone %s as another", async (zone, expected) => {
  await using own = await openWarehouse({ FRESHET_TIMEZONE: zone });
  const sql = `SELECT hour(TIMESTAMPTZ '2024-03-05 12:00:00${zone}') AS "hour"`;
  expect(await (await own.post("/v1/sql", JSON.stringify({ sql }))).text()).toContain(expected);
});

test("DuckDB itself refuses files and settings, whatever gets past the check", async () => {
  const run = (sql) =>
    shop.freshet.warehouse.parts.sink.remote("select", [{ sql, parameters: [], tables: [] }, 0]);
  await expect(run(`FROM read_text('${import.meta.path}')`)).rejects.toThrow("disabled by configuration");
  await expect(run("SELECT 1; SET enable_external_access = true")).rejects.toThrow("locked");
});
afterAll(() => shop[Symbol.asyncDispose]());

test("a statement is stopped at the memory limit, and records still go in", async () => {
  const tables = ["a", "b", "c", "d"];
  const sum = tables.map((name) => `${name}.order_amount`).join(" + ");
  const sql = `SELECT median(${sum}) FROM ${tables.map((name) => `dws_trade_order ${name}`).join()}`;
  const { error } = await (await shop.post("/v1/sql", JSON.stringify({ sql }))).json();
  expect(error.message).toContain("needs more memory");
  await shop.send("cdc", [insert("order_info", order(2000))]);
  await shop.freshet.warehouse.parts.sink.sync();
});
