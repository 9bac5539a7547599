import { afterAll, expect, test } from "bun:test";
import { setTimeout } from "node:timers/promises";
import { inserts, mark, plan, THINGS, thing } from "../../modules/olap/things.contract.ts";
import { times } from "../exactness/random.ts";
import { RUNTIMES, runFreshet, startProcess } from "../support/process.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";
import { scratchDatabase, sqlAt } from "./support/clickhouse.ts";
import { freePort, privateService } from "./support/services.ts";

const PASSWORD = "s3cret/p@ss:%word";
/** As docs/clickhouse.md has them. */
const USERS = [
  {
    name: "writer",
    grants: [
      "GRANT SELECT, INSERT, CREATE, DROP, TRUNCATE ON shop.*",
      "GRANT TABLE ENGINE ON ReplacingMergeTree",
    ],
  },
  {
    name: "expirer",
    grants: [
      "GRANT SELECT, INSERT, CREATE, DROP, TRUNCATE, ALTER DELETE ON shop.*",
      "GRANT TABLE ENGINE ON ReplacingMergeTree",
    ],
  },
  { name: "reader", grants: ["GRANT SELECT ON shop.*", "REVOKE SELECT ON shop._ods_dead_letter*"] },
].map((user) => ({ ...user, password: PASSWORD }));

const server = await privateService("clickhouse", { users: USERS });
afterAll(() => server.stop());

const as = (user, password, url = server.url) =>
  url.replace("//", `//${user}:${encodeURIComponent(password)}@`);
const order = (id) => ({
  database: "shop",
  table: "order_info",
  type: "insert",
  ts: 1_709_611_200,
  data: { id, total_amount: 19.9, create_time: "2024-03-05 12:00:00" },
});
const totals = (freshet) => freshet.rows("orders", ["count", "amount"]);

test("a start that cannot use the server names it and the setting, and never the password", async () => {
  using folder = scratchFolder();
  for (const [url, cause] of [
    [
      as("writer", PASSWORD, `http://127.0.0.1:${await freePort()}`),
      /ClickHouse at 127.0.0.1:\d+ .*ECONNREFUSED/,
    ],
    [as("writer", "s3cret-wrong"), /ClickHouse at .*Authentication failed/],
    [as("reader", PASSWORD), /ClickHouse at .*Not enough privileges/],
    [`${as("writer", PASSWORD)}/shop`, /FRESHET_NAMESPACE names/],
    [server.url.replace("//", "//writer:s3cret%@"), /%25/],
    [`${server.url}?password=s3cret`, /password/],
  ]) {
    const settings = { FRESHET_DATA_DIR: folder.path, FRESHET_SINK: "clickhouse", FRESHET_SINK_URL: url };
    const { code, stdout, stderr } = await runFreshet(["serve"], settings).exited;
    expect([code, stderr]).toEqual([1, expect.stringMatching(cause)]);
    expect(stderr).toContain("FRESHET_SINK_URL");
    expect(stdout + stderr).not.toMatch(/s3cret|\n\s+at /);
  }
});

test("on Deno a user with few rights fills the views, and a reader sees them but no dead letter", async () => {
  using folder = scratchFolder();
  const settings = {
    FRESHET_SINK: "clickhouse",
    FRESHET_SINK_URL: as("writer", PASSWORD),
    FRESHET_NAMESPACE: "shop",
  };
  await using freshet = await startProcess(
    { ...settings, FRESHET_DATA_DIR: folder.path },
    { runtime: RUNTIMES.deno },
  );
  await freshet.send("cdc", [order(1), order(2), "not JSON"]);
  expect(await totals(freshet)).toEqual([[2, 39.8]]);
  const status = await freshet.get("/v1/status");
  expect(status).toMatchObject({ dead_letters: 1, servers: [{ server: "ClickHouse", state: "up" }] });
  expect(JSON.stringify([status, freshet.output])).not.toContain("s3cret");

  const read = (query) => sqlAt(as("reader", PASSWORD), query);
  const daily = "SELECT toDate(time), toString(sum(order_amount)) FROM shop.dws_trade_order GROUP BY 1";
  expect(await read(daily)).toEqual([["2024-03-05", "39.8"]]);
  const [[letters]] = await sqlAt(
    server.url,
    "SELECT name FROM system.tables WHERE database = 'shop' AND name LIKE '%dead%'",
  );
  await expect(read(`SELECT * FROM shop.${letters}`)).rejects.toThrow(/Not enough privileges/);
  await expect(read("DROP VIEW shop.dws_trade_order")).rejects.toThrow(/Not enough privileges/);
});

test("while the server is down input is held and the status says so, and then nothing is lost or doubled", async () => {
  await using database = scratchDatabase(server.url);
  await using freshet = await openWarehouse({ ...database.settings, FRESHET_LOG_LEVEL: "silent" });
  let [sent, sending] = [0, true];
  const sender = (async () => {
    for (; sending; await setTimeout(20)) {
      const body = times(50, (at) => JSON.stringify(order(sent + at))).join("\n");
      const { status } = await freshet.post("/v1/ingest/cdc", body);
      if (status === 200) sent += 50;
      else expect(status).toBe(429);
    }
  })();
  const sendMore = async () => {
    for (const goal = sent + 500; sent < goal; ) await setTimeout(20);
  };

  await sendMore();
  await freshet.send("cdc", []);
  await server.kill();
  await sendMore();
  const { servers, lag_records } = await freshet.get("/v1/status");
  expect(servers).toMatchObject([{ state: "down", error: expect.stringContaining("FRESHET_SINK_URL") }]);
  expect(lag_records).toBeGreaterThan(0);
  await expect(totals(freshet)).rejects.toThrow(/^503 ClickHouse/);
  sending = false;
  await Promise.all([sender, server.start()]);
  await freshet.send("cdc", []);
  expect(await totals(freshet)).toEqual([[sent, (sent * 1990) / 100]]);
  expect((await freshet.get("/v1/status")).servers).toMatchObject([{ state: "up" }]);
});

test("a table dropped under a running Freshet stops it, and a restart rebuilds from the log", async () => {
  await using database = scratchDatabase(server.url);
  using folder = scratchFolder();
  const settings = { ...database.settings, FRESHET_DATA_DIR: folder.path, FRESHET_LOG_LEVEL: "silent" };
  const first = await openWarehouse(settings);
  await first.send("cdc", [order(1)]);
  const [[stored]] = await database.sql(
    "SELECT name FROM system.tables WHERE database = 'db' AND match(name, '^_dws_trade_order_[0-9a-f]{8}$')",
  );
  await database.sql(`DROP TABLE db.${stored}`);
  await first.post("/v1/ingest/cdc", JSON.stringify(order(2)));
  await expect(first.freshet.warehouse.stopped).rejects.toThrow(
    /dws_trade_order was dropped.*Restart Freshet/,
  );
  await first[Symbol.asyncDispose]().catch(() => {});

  await using second = await openWarehouse(settings);
  await second.send("cdc", []);
  expect(await totals(second)).toEqual([[2, 39.8]]);
});

test("dropping expired months takes ALTER DELETE, and no other right", async () => {
  await using database = scratchDatabase(server.url, "shop");
  const writer = await database.open([THINGS], { url: as("writer", PASSWORD) });
  await writer.write(mark(1), inserts([thing(1, { time: Date.UTC(2024, 0, 15) })]));
  await expect(writer.expire(THINGS, Date.UTC(2024, 2))).rejects.toThrow("ALTER DELETE");
  const expirer = await database.open([THINGS], { url: as("expirer", PASSWORD) });
  await expirer.expire(THINGS, Date.UTC(2024, 2));
  expect(await expirer.query(plan())).toEqual([]);
});
