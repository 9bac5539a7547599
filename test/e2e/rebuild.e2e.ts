import { afterAll, expect, test } from "bun:test";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Redis } from "ioredis";
import {
  ask,
  BRANCHES,
  bank,
  CHANGED,
  payment,
  payments,
  rebuild,
  row,
  totals,
  until,
} from "../rebuild/bank.ts";
import { runFreshet, startProcess } from "../support/process.ts";
import { insert, remove, SECOND } from "../support/records.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";
import { scratchDatabase } from "./support/clickhouse.ts";
import { namespaceIn } from "./support/elasticsearch.ts";
import { eventually, kafkaPeer } from "./support/kafka.ts";
import { service } from "./support/services.ts";

const urlOf = async (name) => (await service(name)).url;
const MANUAL = { FRESHET_REBUILD: "manual", FRESHET_LOG_LEVEL: "error" };
const deletion = (id) => remove("payments", row(id), { ts: SECOND + 2 });

test("a warehouse and its route move from DuckDB to ClickHouse and back, answering all the while", async () => {
  using folder = scratchFolder();
  await using database = scratchDatabase(await urlOf("clickhouse"));
  const data = join(folder.path, "data");
  const embedded = {
    FRESHET_DATA_DIR: data,
    FRESHET_MODEL: bank(folder.path),
    FRESHET_NAMESPACE: database.name,
  };
  {
    await using api = await openWarehouse(embedded);
    await api.send("db", [...BRANCHES, ...payments(1, 5000), insert("cards", { id: 0 })]);
    await api.put("/v1/routes/cards", { kind: "dimension" });
  }
  let [sent, expected] = [0, null];
  {
    await using api = await openWarehouse({ ...embedded, ...database.settings, ...MANUAL });
    expect((await api.get("/v1/status")).rebuild.changes).toEqual([
      "FRESHET_SINK was duckdb, and is clickhouse",
    ]);
    const step = async () => {
      await api.send("db", [payment(5000 + ++sent), insert("cards", { id: sent })]);
      expect(await ask(api, "count")).toMatchObject({ values: [5000 + sent], meta: { warnings: [] } });
      expect(await api.rows("cards", ["count"])).toEqual([[1 + sent]]);
    };
    await api.post("/v1/rebuild");
    await until(() => step().then(async () => (await api.get("/v1/rebuild")).state !== "running"));
    await step();
    expect(await database.sql("SELECT toInt32(count()) FROM db.dwd_payment")).toEqual([[5000 + sent]]);
    expected = await totals(api);
  }
  expect(readdirSync(data).filter((name) => name.startsWith("generation-"))).toEqual(["generation-2"]);

  const previous = { FRESHET_PREVIOUS_SINK_URL: database.settings.FRESHET_SINK_URL };
  await using api = await openWarehouse({ ...embedded, ...previous, ...MANUAL });
  expect(await totals(api)).toEqual(expected);
  expect(await rebuild(api)).toMatchObject({ state: "idle" });
  expect([await totals(api), await api.rows("cards", ["count"])]).toEqual([expected, [[1 + sent]]]);
});

test("on Elasticsearch the aliases move at the switch, and the old indices go", async () => {
  using folder = scratchFolder();
  await using cluster = namespaceIn(await urlOf("elasticsearch"));
  const settings = { FRESHET_DATA_DIR: join(folder.path, "data"), ...MANUAL };
  const open = (edition) =>
    openWarehouse({
      ...settings,
      ...cluster.settings,
      FRESHET_MODEL: bank(folder.path, edition),
    });
  {
    await using api = await open();
    await api.send("db", payments(1, 1000));
  }
  const old = await cluster.indices();
  {
    await using api = await open(CHANGED);
    expect(await ask(api, "large")).toMatchObject({ values: [500], meta: { outdated: true } });
    await rebuild(api);
    expect((await ask(api, "large", "fee")).values).toEqual([100, 3003]);
  }
  expect((await cluster.indices()).filter((name) => old.includes(name))).toEqual([]);
  expect((await cluster.call("GET", `${cluster.namespace}.dwd_payment/_count?q=large:true`)).count).toBe(100);
});

const peer = await kafkaPeer(await urlOf("kafka"));
afterAll(() => peer.close());

/** The rows that a consumer of the published topic ends up with. */
async function consumed(namespace) {
  const messages = await peer.messagesIn(`${namespace}.dwd_payment`);
  const rows = [...new Map(messages.map(({ key, value }) => [key, JSON.parse(value)])).values()].filter(
    Boolean,
  );
  return [rows.length, rows.filter(({ large }) => large).length];
}

test("on Kafka, Redis and ClickHouse the old tables need no local file, and a killed rebuild goes on", async () => {
  using folder = scratchFolder();
  const namespace = peer.namespace();
  await using database = scratchDatabase(await urlOf("clickhouse"), namespace);
  await using stack = new AsyncDisposableStack();
  const redis = stack.adopt(new Redis(await urlOf("redis")), (client) => client.disconnect());
  const settings = {
    ...database.settings,
    ...MANUAL,
    FRESHET_KAFKA_BROKERS: await urlOf("kafka"),
    FRESHET_REDIS_URL: await urlOf("redis"),
    FRESHET_KAFKA_PUBLISH: "dwd",
    FRESHET_DATA_DIR: join(folder.path, "first"),
  };
  const changed = {
    ...settings,
    FRESHET_DATA_DIR: join(folder.path, "second"),
    FRESHET_MODEL: bank(folder.path, CHANGED),
  };
  {
    await using api = await openWarehouse({ ...settings, FRESHET_MODEL: bank(folder.path) });
    await api.send("db", [...BRANCHES, ...payments(1, 3000)]);
  }
  await peer.send(`${namespace}.ods.db`, [deletion(950)]);
  writeFileSync(join(folder.path, "trap-3000"), "");
  expect(await runFreshet(["rebuild"], changed).exited).toMatchObject({ code: null });
  expect(await database.sql("SELECT toInt32(countIf(large)) FROM db.dwd_payment")).toEqual([[1500]]);
  {
    await using server = await startProcess(changed);
    expect(await ask(server, "large")).toMatchObject({ values: [1500], meta: { outdated: true } });
    expect(await rebuild(server)).toMatchObject({ state: "idle" });
    await server.send("db", [payment(3999)]);
    expect((await ask(server, "count", "large")).values).toEqual([3000, 300]);
    expect(await server.stop()).toMatchObject({ code: 0, stderr: "" });
  }
  expect(await consumed(namespace)).toEqual([3000, 300]);
  expect(await database.sql("SELECT toInt32(countIf(large)) FROM db.dwd_payment")).toEqual([[300]]);
  const stored = await database.sql(
    `SELECT name FROM system.tables WHERE database = 'db' AND name LIKE '_dwd%'`,
  );
  const keys = await redis.keys(`${namespace}:*`);
  await redis.del(keys);
  expect([stored.length, keys.length]).toEqual([1, 1]);
});

test("tables that are filled anew from Kafka give tombstones, and a trimmed topic refuses a rebuild", async () => {
  using folder = scratchFolder();
  const namespace = peer.namespace();
  const brokers = { FRESHET_KAFKA_BROKERS: await urlOf("kafka"), FRESHET_KAFKA_PUBLISH: "dwd" };
  const open = () =>
    openWarehouse({
      ...brokers,
      FRESHET_NAMESPACE: namespace,
      FRESHET_MODEL: bank(folder.path),
      FRESHET_LOG_LEVEL: "silent",
    });
  {
    await using api = await open();
    await api.send("db", payments(1, 10));
  }
  await peer.send(`${namespace}.ods.db`, [deletion(5)]);
  await using api = await open();
  await eventually(async () => (await consumed(namespace))[0] === 9);
  await peer.expire(`${namespace}.ods.db`, 1);
  expect(await rebuild(api)).toMatchObject({
    state: "failed",
    error: expect.stringContaining("no longer has 1 of"),
  });
  expect((await ask(api, "count")).values).toEqual([9]);
});
