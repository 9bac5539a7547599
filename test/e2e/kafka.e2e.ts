import { afterAll, expect, test } from "bun:test";
import { join } from "node:path";
import { differences } from "../exactness/comparison.ts";
import { settle } from "../exactness/delivery.ts";
import { DIALECTS } from "../exactness/dialects.ts";
import { randomFrom, seeds } from "../exactness/random.ts";
import { faultyReceipts, randomLoad } from "../faults/load.ts";
import { Senders } from "../faults/senders.ts";
import { ROOT, RUNTIMES, runFreshet, startProcess } from "../support/process.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";
import { eventually, kafkaPeer } from "./support/kafka.ts";
import { service } from "./support/services.ts";

const { url } = await service("kafka");
const peer = await kafkaPeer(url);
afterAll(() => peer.close());

function freshShop(more = {}) {
  const namespace = peer.namespace();
  const topics = { applog: `${namespace}_LOG`, cdc: `${namespace}_DB` };
  const folder = scratchFolder();
  const settings = {
    FRESHET_DATA_DIR: folder.path,
    FRESHET_KAFKA_BROKERS: url,
    FRESHET_NAMESPACE: namespace,
    FRESHET_LOG_LEVEL: "error",
    FRESHET_KAFKA_TOPICS: `applog=${topics.applog},cdc=${topics.cdc},cdc=${namespace}.gmall.*`,
    ...more,
  };
  return { namespace, topics, settings, [Symbol.dispose]: folder[Symbol.dispose] };
}

const view = (mid, ts = 1_700_000_000_000) => ({ common: { mid }, page: { page_id: "home" }, ts });
const order = (type, id, total_amount, ts = 1_700_000_000) => ({
  ...{ database: "gmall", table: "order_info", type, ts },
  data: { id, total_amount, create_time: "2023-11-15 06:00:00" },
});
const orderTotals = (api) => api.rows("orders", ["count", "amount"]);

test("what other producers write is read, and what cannot be is a dead letter that names its place", async () => {
  using shop = freshShop();
  await using api = await openWarehouse(shop.settings);
  const { applog, cdc } = shop.topics;
  await peer.send(cdc, [
    order("insert", 1, 10),
    null,
    JSON.stringify(order("insert", 2, 5), null, 2),
    Buffer.from('{"data":{"email":"secret@example.com","nick":"\xff"}}', "latin1"),
    '{"data":{"email":"secret@example.com",',
  ]);
  await peer.send(applog, [
    view("a"),
    null,
    JSON.stringify({ ...view("b"), pad: "x".repeat(5e6) }),
    `\ufeff${JSON.stringify(view("a"), null, 1)}`,
    view("c"),
  ]);
  await peer.create(`${shop.namespace}.gmall.order_info`);
  await peer.send(`${shop.namespace}.gmall.order_info`, [order("insert", 3, 1)]);
  await settle(api);

  expect([await orderTotals(api), await api.rows("page_views", ["count"])]).toEqual([[[3, 16]], [[2]]]);
  const letters = await api.get("/v1/dead-letters");
  expect(letters.map(({ origin, reason }) => `${origin} ${reason}`).sort()).toEqual([
    `${cdc}/0@3 Cannot read the record: it is not UTF-8 (offset 3)`,
    `${cdc}/0@4 Cannot read the record: it is not valid JSON (offset 4)`,
    expect.stringMatching(`${applog}/0@2 .* the limit is 4194304`),
  ]);
  expect(JSON.stringify(letters)).not.toContain("secret@");
  expect(await api.get("/v1/status")).toMatchObject({
    ...{ skipped: { tombstone: 2 }, lag_records: 0, lag_seconds: 0 },
    servers: [{ server: "Kafka", state: "up" }],
  });
});

test("HTTP writes keyed messages without secrets or rejections, from which a new folder gets the same answers", async () => {
  using shop = freshShop();
  const user = {
    database: "gmall",
    table: "user_info",
    type: "insert",
    ts: 1,
    data: { id: 7, email: "secret@example.com" },
  };
  const answers = async (api) => [await orderTotals(api), await api.get("/v1/dead-letters")];
  let expected = [];
  {
    await using api = await openWarehouse(shop.settings);
    await api.send("applog", [view("phone"), "not JSON"]);
    await api.send("cdc", [order("insert", 1, 10), user]);
    await api.post(
      "/v1/ingest/cdc/order_info?wait=true",
      "id,total_amount,create_time\n2,2.50,2023-11-15 06:00:00",
    );
    expected = await answers(api);
  }
  expect(expected).toMatchObject([[[2, 12.5]], [{ origin: "http", line: 2 }]]);
  const messages = [
    ...(await peer.messagesIn(shop.topics.applog)),
    ...(await peer.messagesIn(shop.topics.cdc)),
  ];
  expect(messages.map(({ key }) => key)).toEqual(["phone", "order_info:1", "user_info:7", "order_info:2"]);
  expect(JSON.stringify(messages)).not.toContain("secret@");

  using folder = scratchFolder();
  await using api = await openWarehouse({ ...shop.settings, FRESHET_DATA_DIR: folder.path });
  await settle(api);
  expect(await answers(api)).toEqual(expected);
});

test("a model's own sources get topics in the namespace", async () => {
  using shop = freshShop({ FRESHET_MODEL: join(ROOT, "examples", "rides.ts"), FRESHET_KAFKA_TOPICS: "" });
  await using api = await openWarehouse(shop.settings);
  const topics = api.freshet.warehouse.parts.model.sources.map(({ name }) => `${shop.namespace}.ods.${name}`);
  expect(await peer.admin.listTopics()).toEqual(expect.arrayContaining(topics));
});

test("another namespace starts afresh, even in the same folder", async () => {
  using shop = freshShop();
  {
    await using api = await openWarehouse(shop.settings);
    await api.send("cdc", [order("insert", 1, 1), order("insert", 2, 2)]);
  }
  await peer.expire(shop.topics.cdc, 1);
  await using api = await openWarehouse({ ...shop.settings, FRESHET_NAMESPACE: peer.namespace() });
  await settle(api);
  expect(await orderTotals(api)).toEqual([[1, 2]]);
});

test("a command that lacks the Kafka settings of its folder says so", async () => {
  using shop = freshShop();
  await (await openWarehouse(shop.settings))[Symbol.asyncDispose]();
  const { FRESHET_DATA_DIR } = shop.settings;
  const { stderr } = await runFreshet(["dead-letters"], { FRESHET_DATA_DIR }).exited;
  expect(stderr).toContain("has been used with Kafka, but FRESHET_KAFKA_BROKERS is not set");
});

test("a route fills from the topics, and then follows them", async () => {
  using shop = freshShop();
  await using api = await openWarehouse(shop.settings);
  const tip = (id) => ({ ...order("insert", id, 1.5), table: "tips" });
  await api.send("cdc", [tip(1)]);
  await peer.send(shop.topics.cdc, [tip(2), null, "not JSON"]);
  const response = await api.request("/v1/routes/tips?wait=true", {
    method: "PUT",
    body: '{"kind": "fact"}',
  });
  expect([response.ok, await api.rows("tips", ["count"])]).toEqual([true, [[2]]]);
  await peer.send(shop.topics.cdc, [tip(3)]);
  await settle(api);
  expect(await api.rows("tips", ["count", "sum_total_amount"])).toEqual([[3, 4.5]]);
});

test("published tables are keyed, shown as the API shows them, and have tombstones", async () => {
  using shop = freshShop({ FRESHET_KAFKA_PUBLISH: "dwd" });
  await using api = await openWarehouse(shop.settings);
  await api.send("cdc", [order("insert", 1, 19.9)]);
  await api.send("cdc", [order("delete", 1, 19.9, 1_700_000_001)]);
  await api.send("applog", [view("a")]);
  const [inserted, deleted] = await peer.messagesIn(`${shop.namespace}.dwd_trade_order`);
  expect([inserted.key, deleted.key, deleted.value]).toEqual(['{"order_id":"1"}', '{"order_id":"1"}', null]);
  expect(JSON.parse(inserted.value)).toMatchObject({
    order_id: "1",
    total_amount: 19.9,
    create_time: "2023-11-15T06:00:00+08:00",
    user_id: null,
  });
  expect(await peer.messagesIn(`${shop.namespace}.dwd_traffic_page_view`)).toHaveLength(1);
  expect(
    (await peer.admin.listTopics()).filter((topic) => topic.startsWith(`${shop.namespace}.dws`)),
  ).toEqual([]);
});

test("a row that was published but never stored still gets its tombstone", async () => {
  using shop = freshShop({ FRESHET_KAFKA_PUBLISH: "dwd_trade_order" });
  {
    await using api = await openWarehouse(shop.settings);
    await api.send("cdc", [order("insert", 1, 1)]);
  }
  const failing = await openWarehouse({ ...shop.settings, FRESHET_LOG_LEVEL: "silent" });
  failing.freshet.warehouse.parts.sink.sink.write = () => Promise.reject(new Error("The power is cut"));
  await failing.send("cdc", [order("insert", 2, 2)]);
  await expect(failing[Symbol.asyncDispose]()).rejects.toThrow("The power is cut");

  await peer.send(shop.topics.cdc, [order("delete", 2, 2, 1_700_000_001)]);
  await using api = await openWarehouse(shop.settings);
  await settle(api);
  const latest = new Map(
    (await peer.messagesIn(`${shop.namespace}.dwd_trade_order`)).map(({ key, value }) => [key, value]),
  );
  expect([await orderTotals(api), latest.get('{"order_id":"2"}')]).toEqual([[[1, 1]], null]);
});

test("lost offsets stop the command, on Deno too, and accepting them leaves a dead letter", async () => {
  using shop = freshShop();
  const { cdc } = shop.topics;
  {
    await using api = await startProcess(shop.settings, { runtime: RUNTIMES.deno });
    await api.send("cdc", [order("insert", 1, 1)]);
    expect(await api.stop()).toMatchObject({ code: 0, stderr: "" });
  }
  await peer.send(cdc, [order("insert", 2, 2), order("insert", 3, 4)]);
  await peer.expire(cdc, 2);
  const { code, stderr } = await runFreshet(["serve"], shop.settings).exited;
  expect([code, stderr]).toEqual([
    1,
    `Kafka has lost records that Freshet needs: retention removed offsets 1 to 1 of partition 0 of ${cdc}. ` +
      `To go on without them, start once with FRESHET_KAFKA_ACCEPT_LOSS=${cdc}:1\n`,
  ]);
  await using api = await startProcess(
    { ...shop.settings, FRESHET_KAFKA_ACCEPT_LOSS: `${cdc}:1` },
    { runtime: RUNTIMES.deno },
  );
  await settle(api);
  expect(await orderTotals(api)).toEqual([[2, 5]]);
  expect(await api.get("/v1/dead-letters")).toMatchObject([
    { origin: `${cdc}/0@1`, reason: expect.stringContaining("A loss was accepted") },
  ]);
});

for (const seed of seeds(1)) {
  const dialects = DIALECTS.filter((dialect) => !dialect.keepsSecondsWhole);
  const dialect = dialects[seed % dialects.length];

  test(`SIGKILL under load, with several partitions and producers, loses and doubles nothing (SEED=${seed})`, async () => {
    using shop = freshShop({ FRESHET_KAFKA_PUBLISH: "dwd_trade_order" });
    await Promise.all([peer.create(shop.topics.applog, 4), peer.create(shop.topics.cdc, 3)]);
    const random = randomFrom(seed);
    const load = randomLoad(random, dialect, 4);
    const senders = new Senders();
    await using servers = new AsyncDisposableStack();
    const restart = async (more) => servers.use(await startProcess({ ...shop.settings, ...more }));

    for (const [at, round] of load.rounds.entries()) {
      const server = await restart({ FRESHET_STATE_CACHE_MB: at % 2 ? "0" : "" });
      const direct = round.splice(0, round.length / 4);
      const producing = Array.fromAsync(direct, ({ source, lines }) =>
        peer.send(shop.topics[source], lines, random.between(0, 2)),
      );
      senders.waiting.push(...round);
      const target = senders.acknowledged.length + senders.waiting.length - random.between(1, 5);
      await senders.sendTo(server, () => senders.acknowledged.length >= target && server.stop("SIGKILL"));
      const { code, stderr } = await server.stop("SIGKILL");
      expect([code, stderr]).toEqual([null, ""]);
      await producing;
      senders.acknowledged.push(...direct);
    }

    const server = await restart({});
    senders.waiting.push(load.lastBatch);
    await senders.sendTo(server);
    await settle(server);
    expect(await faultyReceipts(server, senders.acknowledged)).toEqual([]);
    expect(await differences(server, load.shop, random)).toEqual([]);

    const latest = new Map(
      (await peer.messagesIn(`${shop.namespace}.dwd_trade_order`)).map(({ key, value }) => [
        key,
        JSON.parse(value),
      ]),
    );
    const published = [...latest.values()].flatMap((row) => (row ? [[row.order_id, row.order_status]] : []));
    expect(published.sort()).toEqual((await server.rows("orders", [], ["order_id", "order_status"])).sort());
    await eventually(async () => {
      const committed = await peer.admin.fetchOffsets({ groupId: shop.namespace, topics: [shop.topics.cdc] });
      const ends = await peer.admin.fetchTopicOffsets(shop.topics.cdc);
      return committed[0].partitions.every(
        ({ partition, offset }) => ends.find((end) => end.partition === partition).high === offset,
      );
    });
  });
}
