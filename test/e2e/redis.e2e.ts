import { afterAll, beforeAll, expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { Redis } from "ioredis";
import { differences } from "../exactness/comparison.ts";
import { inBatches, post, settle, withQueuesInOrder } from "../exactness/delivery.ts";
import { DIALECTS } from "../exactness/dialects.ts";
import { randomFrom, times } from "../exactness/random.ts";
import { randomShop } from "../exactness/shop.ts";
import { RUNTIMES, runFreshet, startProcess } from "../support/process.ts";
import { insert, order, SECOND, update } from "../support/records.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";
import { freePort, freshNamespace, privateService } from "./support/services.ts";

let server = null;
beforeAll(async () => {
  server = await privateService("redis", { config: ["--appendonly", "no"] });
});
afterAll(() => server.stop());

/** With no cache, every batch reads from Redis and commits to it. */
const settings = (rest) => ({
  FRESHET_REDIS_URL: server.url,
  FRESHET_NAMESPACE: freshNamespace(),
  FRESHET_STATE_CACHE_MB: "0",
  FRESHET_LOG_LEVEL: "silent",
  ...rest,
});

async function command(...words) {
  const redis = new Redis(server.url);
  return redis.call(...words).finally(() => redis.disconnect());
}

async function until(holds) {
  while (!(await holds())) await Bun.sleep(50);
}

const redisIn = async (api) => (await api.get("/v1/status")).servers[0];
const doubled = (id) =>
  update("order_info", order(id, { total_amount: 20 }), { total_amount: 10 }, { ts: SECOND + 1 });

const LOSSES = {
  "is emptied": () => command("FLUSHALL"),
  "comes back from an older file": () => server.kill().then(server.start),
};

for (const [loss, cause] of Object.entries(LOSSES)) {
  test.each(["0", "160"])(
    `every answer stays exact when Redis ${loss}, with %s MB of cache`,
    async (cache) => {
      const random = randomFrom(7);
      const shop = randomShop(random, DIALECTS[0]);
      const batches = inBatches(random, withQueuesInOrder(random.shuffle(shop.parcels)), 100);
      await using warehouse = await openWarehouse(settings({ FRESHET_STATE_CACHE_MB: cache }));
      const engines = new Set();
      for (const [at, batch] of batches.entries()) {
        const { runner } = warehouse.freshet.warehouse;
        engines.add(runner);
        expect((await post(warehouse, batch, true)).status).toBe(200);
        if (at % 2 === 0) await runner.save().catch(() => {});
        if (at % 8 === 2) await command("SAVE");
        if (at % 8 === 4) await cause();
      }
      await settle(warehouse);
      expect(engines.size).toBeGreaterThan(1);
      expect(await differences(warehouse, shop, random)).toEqual([]);
    },
  );
}

test("a save that was under way when Redis was emptied does not pass for the whole state", async () => {
  await using warehouse = await openWarehouse(settings());
  const { runner, parts } = warehouse.freshet.warehouse;
  for (const id of [3, 2, 1]) {
    await warehouse.send("cdc", [insert("order_info", order(id))]);
    await runner.save();
  }
  const sync = parts.sink.sync.bind(parts.sink);
  parts.sink.sync = () => Bun.sleep(1200).then(sync);
  await warehouse.send("cdc", [insert("order_info", order(4))]);
  await command("FLUSHALL");
  await warehouse.send("cdc", [1, 2, 3].map(doubled));
  expect(await warehouse.rows("orders", ["count", "amount"])).toEqual([[4, 70]]);
});

test("with the state and the log's beginning both gone, Freshet stops and says what it needs", async () => {
  using folder = scratchFolder();
  await using freshet = await startProcess(
    settings({ FRESHET_DATA_DIR: folder.path, FRESHET_LOG_RETENTION: "1s" }),
  );
  await freshet.send("cdc", [insert("order_info", order(1))]);
  const first = `${folder.path}/log/${readdirSync(`${folder.path}/log`)[0]}`;
  await until(() => !existsSync(first));
  await command("FLUSHALL");
  expect((await freshet.post("/v1/ingest/cdc", JSON.stringify(doubled(1)))).status).toBe(200);
  const { code, stderr } = await freshet.exited;
  expect([code, stderr]).toEqual([1, expect.stringContaining("Cannot read the log from record 0")]);
});

test("a full Redis means 429 and shows in the status, until there is room again", async () => {
  await using warehouse = await openWarehouse(settings());
  await warehouse.send("cdc", [insert("order_info", order(1))]);
  await command("CONFIG", "SET", "maxmemory", "1");
  try {
    await warehouse.post("/v1/ingest/cdc", JSON.stringify(doubled(1)));
    await until(async () => (await redisIn(warehouse)).state === "full");
    const refused = await warehouse.post("/v1/ingest/cdc", JSON.stringify(insert("order_info", order(2))));
    expect([refused.status, (await refused.json()).error.message]).toEqual([
      429,
      expect.stringContaining("Redis"),
    ]);
  } finally {
    await command("CONFIG", "SET", "maxmemory", "0");
  }
  await until(async () => (await redisIn(warehouse)).state === "up");
  await warehouse.send("cdc", [doubled(1), insert("order_info", order(2))]);
  expect(await warehouse.rows("orders", ["count", "amount"])).toEqual([[2, 30]]);
});

test("while Redis is down, input is held, queries are answered, and SIGTERM still ends the process", async () => {
  using folder = scratchFolder();
  const own = settings({ FRESHET_DATA_DIR: folder.path });
  await using first = await startProcess(own);
  await first.send("cdc", [insert("order_info", order(1))]);
  await server.kill();
  try {
    expect(await redisIn(first)).toMatchObject({
      state: "down",
      error: expect.stringContaining("FRESHET_REDIS_URL"),
    });
    expect((await first.post("/v1/ingest/cdc", JSON.stringify(doubled(1)))).status).toBe(200);
    expect(await first.rows("orders", ["count"])).toEqual([[1]]);
    expect((await first.stop()).code).toBe(0);
  } finally {
    await server.start();
  }
  await using second = await startProcess(own, { runtime: RUNTIMES.deno });
  expect(await second.rows("orders", ["count", "amount"])).toEqual([[1, 20]]);
});

test("a Redis that is down at the start is named, and its password is not", async () => {
  using folder = scratchFolder();
  const address = `127.0.0.1:${await freePort()}`;
  const own = settings({ FRESHET_DATA_DIR: folder.path, FRESHET_REDIS_URL: `redis://:s3cret@${address}` });
  const { code, stderr } = await runFreshet(["serve"], own).exited;
  expect([code, stderr]).toEqual([1, expect.stringContaining(`Redis at ${address} (FRESHET_REDIS_URL)`)]);
  expect(stderr).not.toContain("s3cret");
});

test("a batch of 2,000 orders takes no more round trips than one of 20", async () => {
  const tripsFor = async (count) => {
    await using warehouse = await openWarehouse(settings());
    const { runner } = warehouse.freshet.warehouse;
    await warehouse.send(
      "cdc",
      times(count, (id) => insert("order_info", order(id))),
    );
    await runner.save();
    await command("CONFIG", "RESETSTAT");
    await warehouse.send("cdc", times(count, doubled));
    await runner.save();
    const stats = await command("INFO", "commandstats");
    return [...stats.matchAll(/cmdstat_(?:hmget|eval):calls=(\d+)/g)].reduce(
      (sum, [, calls]) => sum + +calls,
      0,
    );
  };
  const few = await tripsFor(20);
  expect(few).toBeWithin(2, 20);
  expect(await tripsFor(2000)).toBeLessThanOrEqual(few + 1);
});
