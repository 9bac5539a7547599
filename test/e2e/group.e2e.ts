import { afterAll, expect, test } from "bun:test";
import { cpSync } from "node:fs";
import { Redis } from "ioredis";
import { differences } from "../exactness/comparison.ts";
import { inBatches, post, settle, withRepeats } from "../exactness/delivery.ts";
import { DIALECTS } from "../exactness/dialects.ts";
import { randomFrom } from "../exactness/random.ts";
import { randomShop } from "../exactness/shop.ts";
import { insert, NOON, page } from "../support/records.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";
import { follow, openDatabase, SALE } from "./mysql/support.ts";
import { groupSettings } from "./support/group.ts";
import { eventually, kafkaPeer } from "./support/kafka.ts";
import { service } from "./support/services.ts";

const peer = await kafkaPeer((await service("kafka")).url);
afterAll(() => peer.close());

const settingsOf = (more = {}) => groupSettings({ FRESHET_NAMESPACE: peer.namespace(), ...more });
const seatOf = async (member) => (await member.get("/v1/status")).group;

test("processes share the shards as they come and go, and each answers for them all", async () => {
  const random = randomFrom(1);
  const shop = randomShop(random, DIALECTS[0]);
  const batches = inBatches(random, withRepeats(random, random.shuffle(shop.parcels), 0.2), 100);
  const settings = await settingsOf({ FRESHET_SHARDS: "5" });
  const sendTo = async (member, count) => {
    for (const batch of batches.splice(0, count)) expect((await post(member, batch, false)).status).toBe(200);
  };

  await using first = await openWarehouse(settings);
  await sendTo(first, batches.length / 3);
  {
    await using second = await openWarehouse(settings);
    await eventually(async () => (await seatOf(first)).processes === 2);
    const hands = [(await seatOf(first)).own_shards, (await seatOf(second)).own_shards];
    expect(hands.map(({ length }) => length)).toEqual([3, 2]);
    expect(hands.flat().sort()).toEqual([0, 1, 2, 3, 4]);
    await sendTo(second, batches.length / 2);
  }
  await using third = await openWarehouse(settings);
  await sendTo(first, Infinity);
  await settle(third);

  expect(await differences(third, shop, random)).toEqual([]);
  await settle(first);
  const [own, other] = [await first.get("/v1/status"), await third.get("/v1/status")];
  expect(own.received.applog).toBeGreaterThanOrEqual(shop.records.length);
  expect(own.received).toEqual(other.received);
});

test("a process that cannot share the namespace is told why", async () => {
  const settings = await settingsOf({ FRESHET_SHARDS: "1" });
  await using _member = await openWarehouse(settings);
  const refusalOf = (changes) => openWarehouse({ ...settings, ...changes }).catch(({ message }) => message);

  expect(await refusalOf({ FRESHET_SINK: "", FRESHET_SINK_URL: "" })).toContain("DuckDB is one process's");
  expect(await refusalOf({ FRESHET_SHARDS: "2" })).toEndWith("these differ in FRESHET_SHARDS");
});

test("a process stops once a copy of its folder has taken its place", async () => {
  const settings = await settingsOf({ FRESHET_SHARDS: "2" });
  using folders = scratchFolder();
  const inFolder = (name) => openWarehouse({ ...settings, FRESHET_DATA_DIR: `${folders.path}/${name}` });
  await (await inFolder("own"))[Symbol.asyncDispose]();
  cpSync(`${folders.path}/own`, `${folders.path}/copy`, { recursive: true });
  const own = await inFolder("own");
  await using _copy = await inFolder("copy");

  const failure = await own.freshet.warehouse.stopped.catch(({ message }) => message);
  await own[Symbol.asyncDispose]().catch(() => {});
  expect(failure).toContain("from a copy of this data folder");
});

test("shards with no input notice that Redis has lost their state, and restore it", async () => {
  const settings = await settingsOf({ FRESHET_SHARDS: "2" });
  await using member = await openWarehouse(settings);
  await member.send("cdc", [insert("favor_info", { id: 1, create_time: NOON })]);
  const { warehouse } = member.freshet;
  const favorites = warehouse.sourceTables.filter(({ name }) => name === "favor_info");
  expect(await warehouse.seenAmong(favorites)).toHaveLength(1);

  const redis = new Redis(settings.FRESHET_REDIS_URL);
  expect(await redis.del(await redis.keys(`${settings.FRESHET_NAMESPACE}:*`))).toBeGreaterThan(1);
  redis.disconnect();
  expect(await warehouse.seenAmong(favorites)).toHaveLength(1);
});

test("a route is every process's, and one device's flood is spread over the partitions", async () => {
  const settings = await settingsOf({ FRESHET_SHARDS: "2" });
  await using first = await openWarehouse(settings);
  await using second = await openWarehouse(settings);
  const tip = (id) => insert("tips", { id, amount: 1.25, create_time: NOON });
  await first.send("cdc", [tip(1), tip(2)]);
  await second.put("/v1/routes/tips?wait=true", { kind: "fact" });
  await first.send("cdc", [tip(3)]);
  for (const member of [first, second]) expect(await member.rows("tips", ["sum_amount"])).toEqual([[3.75]]);

  await first.request("/v1/routes/tips", { method: "DELETE" });
  await eventually(async () => !("tips" in (await second.get("/v1/status")).routes));

  for (let request = 0; request < 4; request++) {
    const views = Array.from({ length: 1000 }, (_, at) => page("bot", NOON, { item: `${request}/${at}` }));
    await first.post("/v1/ingest/applog", views.map((view) => JSON.stringify(view)).join("\n"));
  }
  const ends = await peer.admin.fetchTopicOffsets(`${settings.FRESHET_NAMESPACE}.applog`);
  expect(Math.min(...ends.map(({ high }) => Number(high)))).toBeGreaterThan(1500);
});

test("the leader reads MySQL, and the next goes on from its place", async () => {
  const setUp = `${SALE}; INSERT INTO sale VALUES (1, 1, 'a', NOW()), (2, 2, 'b', NOW()), (3, 3, 'c', NOW())`;
  await using database = await openDatabase((await service("mariadb")).url, setUp);
  const settings = await settingsOf({ FRESHET_SHARDS: "2", FRESHET_KAFKA_TOPICS: "" });
  await using first = await follow(database.url, settings);
  await using second = await follow(database.url, settings);
  expect(await first.sales()).toEqual(["1 100 a", "2 200 b", "3 300 c"]);
  expect(second.verify()).rejects.toThrow("only the process that has shard 0 reads MySQL");
  await eventually(async () => (await second.status()).phase === "following");

  await first.freshet.close();
  await database.sql(
    "UPDATE sale SET amount = 4 WHERE id = 1; SET sql_log_bin = 0; DELETE FROM sale WHERE id = 2",
  );
  await eventually(async () => (await second.post("/v1/mysql/snapshot?wait=true")).ok);
  expect(await second.sales()).toEqual(["1 400 a", "3 300 c"]);
});
