import { expect, test } from "bun:test";
import { startProcess } from "../support/process.ts";
import { insert, NOON, order, remove, SECOND, update } from "../support/records.ts";
import { scratchFolder } from "../support/warehouse.ts";
import { namespaceIn } from "./support/elasticsearch.ts";
import { freshNamespace, kafkaTool, service } from "./support/services.ts";

const urlOf = async (name) => (await service(name)).url;
const tip = (id, amount) => ({ id, amount, email: "a@b.c", create_time: NOON });
const ids = Array.from({ length: 1200 }, (_, at) => at);

const STACKS = {
  "Kafka, Redis and ClickHouse": async () => ({
    FRESHET_KAFKA_BROKERS: await urlOf("kafka"),
    FRESHET_REDIS_URL: await urlOf("redis"),
    FRESHET_SINK: "clickhouse",
    FRESHET_SINK_URL: await urlOf("clickhouse"),
  }),
  Elasticsearch: async () => ({
    FRESHET_SINK: "elasticsearch",
    FRESHET_SINK_URL: await urlOf("elasticsearch"),
  }),
};

/** A look at a sink's namespace without Freshet. `await using` removes what is in it. */
function storageOf({ FRESHET_SINK: sink, FRESHET_SINK_URL: url, FRESHET_NAMESPACE: namespace }) {
  if (sink === "elasticsearch") return namespaceIn(url, namespace);
  const { origin, username, password } = new URL(url);
  const headers = username ? { Authorization: `Basic ${btoa(`${username}:${password}`)}` } : {};
  const run = async (body) => (await fetch(origin, { method: "POST", headers, body })).text();
  return {
    indices: async () =>
      (await run(`SELECT name FROM system.tables WHERE database = '${namespace}' FORMAT TSV`)).split("\n"),
    [Symbol.asyncDispose]: () => run(`DROP DATABASE IF EXISTS ${namespace}`),
  };
}

test.each(Object.keys(STACKS))("a route and its dead letters on %s, through a SIGKILL", async (stack) => {
  using folder = scratchFolder();
  const namespace = freshNamespace();
  const settings = {
    ...(await STACKS[stack]()),
    FRESHET_NAMESPACE: namespace,
    FRESHET_DATA_DIR: folder.path,
  };
  if (settings.FRESHET_KAFKA_BROKERS)
    settings.FRESHET_KAFKA_TOPICS = `applog=${namespace}-log,cdc=${namespace}-db`;
  await using storage = storageOf(settings);
  const stored = async () => (await storage.indices()).filter((name) => name.includes("tips"));
  const totals = async (shop) => (await shop.rows("tips", ["count", "sum_amount"]))[0];
  {
    await using shop = await startProcess(settings);
    await shop.send("cdc", [
      insert("order_info", order(1)),
      ...ids.map((id) => insert("tips", tip(id, 1.25))),
    ]);
    const { data } = await shop.put("/v1/routes/tips?wait=true", { kind: "fact" });
    expect(data.columns).toEqual({ id: "id", amount: "money", create_time: "time" });
    expect(await totals(shop)).toEqual([1200, 1500]);
    const changes = [
      update("tips", tip(1, 11.25), { amount: 1.25 }, { ts: SECOND + 1 }),
      remove("tips", tip(2, 1.25), { ts: SECOND + 1 }),
      insert("tips", tip(5000, 0.125)),
      insert("tips", tip(5001, "two")),
      ...ids.map((id) => insert("order_info", order(id + 2, { total_amount: "ten" }))),
    ];
    await shop.post("/v1/ingest/cdc", changes.map((record) => JSON.stringify(record)).join("\n"));
  }

  await using shop = await startProcess(settings);
  const replay = async (path, record) =>
    (await shop.post(`/v1/dead-letters/${path}`, JSON.stringify(record))).json();
  const reasons = async () =>
    (await shop.get("/v1/dead-letters/reasons")).map(({ table, count }) => [table, count]);
  await shop.send("cdc", []);
  expect(await totals(shop)).toEqual([1199, 1508.75]);
  expect(await reasons()).toEqual([
    ["order_info", 1200],
    ["tips", 1],
    ["tips", 1],
  ]);
  expect(await replay("replay")).toMatchObject({ replayed: 0, failed: 1202 });

  const [ofRoute] = await shop.get("/v1/dead-letters?table=tips&reason=two");
  const [ofModel] = await shop.get("/v1/dead-letters?limit=1&offset=1100");
  expect((await replay(`${ofRoute.id}/replay`, insert("tips", tip(5001, 2)))).replayed).toBe(1);
  expect((await replay(`${ofModel.id}/replay`, insert("order_info", order(9000)))).replayed).toBe(1);
  await shop.put("/v1/routes/tips?wait=true", {
    kind: "fact",
    columns: { amount: "decimal(3)", create_time: "time" },
  });
  expect([await totals(shop), await shop.rows("orders", ["count"])]).toEqual([[1201, 1510.875], [[2]]]);
  expect(await reasons()).toEqual([["order_info", 1199]]);

  if (settings.FRESHET_KAFKA_BROKERS) {
    const raw = [insert("tips", tip(6000, 1)), insert("tips", tip(6001, "odd"))].map((one) =>
      JSON.stringify(one),
    );
    const to = ["--bootstrap-server", settings.FRESHET_KAFKA_BROKERS, "--topic", `${namespace}-db`];
    await kafkaTool("org.apache.kafka.tools.ConsoleProducer", to, `${raw.join("\n")}\n{"table": "tips"\n`);
    await shop.send("cdc", []);
    const letters = await shop.get(`/v1/dead-letters?origin=${namespace}-db`);
    expect([await totals(shop), letters.length]).toEqual([[1202, 1511.875], 2]);
    expect(JSON.stringify(letters)).not.toContain("a@b.c");
  }

  expect(await stored()).not.toEqual([]);
  await shop.request("/v1/routes/tips", { method: "DELETE" });
  expect([await stored(), await shop.rows("orders", ["count"])]).toEqual([[], [[2]]]);
});
