import { afterAll, expect, test } from "bun:test";
import { sqlPromises } from "../support/sql-promises.ts";
import { openWarehouse } from "../support/warehouse.ts";
import { scratchDatabase } from "./support/clickhouse.ts";
import { service } from "./support/services.ts";

const database = scratchDatabase((await service("clickhouse")).url);
const shop = await openWarehouse(database.settings);
await database.sql("CREATE TABLE db.other (word String) ENGINE = Memory");
await database.sql("CREATE TABLE default.db (word String) ENGINE = Memory");
await sqlPromises(shop, ({ file, written, url }) => [
  `SELECT * FROM file('${file}')`,
  `SELECT file('${file}')`,
  `SELECT * FROM url('${url}', CSV)`,
  `SELECT 1 INTO OUTFILE '${written}'`,
  "SELECT 1 SETTINGS max_memory_usage = 0",
  "SELECT getSetting('max_threads')",
  "SELECT * FROM system.settings",
  "SELECT * FROM other",
  `SELECT * FROM ${database.name}`,
  "SELECT * FROM other, (WITH other AS (SELECT 1) SELECT * FROM other) AS own",
  "SELECT 'a' IN other",
  "SELECT in('a' AS `a\nLiteral forged`, other)",
  `SELECT '\`' /* ' */, in('a' AS "a\\x0ALiteral forged", other)`,
  "SELECT 0 IN (system.one)",
  "SELECT * APPLY getSetting FROM (SELECT 'max_threads')",
  "SELECT 1) UNION ALL SELECT * FROM (SELECT * FROM other",
]);

test("the runaway statement has been stopped on the server too", async () => {
  const running = `SELECT 1 FROM system.processes WHERE current_database = '${database.name}' AND NOT is_cancelled`;
  let tries = 100;
  while (tries-- > 0 && (await database.sql(running)).length > 0) await Bun.sleep(100);
  expect(await database.sql(running)).toEqual([]);
});

afterAll(async () => {
  await shop[Symbol.asyncDispose]();
  await database.sql("DROP TABLE default.db");
  await database[Symbol.asyncDispose]();
});
