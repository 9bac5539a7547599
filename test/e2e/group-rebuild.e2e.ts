import { afterAll, expect, spyOn, test } from "bun:test";
import { Redis } from "ioredis";
import { Dispatch } from "../../modules/group/dispatch.ts";
import {
  ask,
  BRANCHES,
  bank,
  CHANGED,
  correction,
  payment,
  payments,
  rebuild,
  row,
} from "../rebuild/bank.ts";
import { cafe } from "../retention/cafe.ts";
import { remove, SECOND } from "../support/records.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";
import { scratchDatabase } from "./support/clickhouse.ts";
import { groupSettings } from "./support/group.ts";
import { eventually, kafkaPeer } from "./support/kafka.ts";
import { service } from "./support/services.ts";

const peer = await kafkaPeer((await service("kafka")).url);
const redis = new Redis((await service("redis")).url);
const models = scratchFolder();
afterAll(async () => {
  await peer.close();
  redis.disconnect();
  models[Symbol.dispose]();
});

const ALONE = { FRESHET_CONTROL_URL: "" };
const MANUAL = { FRESHET_REBUILD: "manual" };

/** A namespace of two shards, for `await using`. */
async function namespaceOf(more = {}) {
  const name = peer.namespace();
  const database = scratchDatabase((await service("clickhouse")).url, name);
  const settings = await groupSettings({
    ...{ FRESHET_NAMESPACE: name, FRESHET_SHARDS: "2", FRESHET_KAFKA_TOPICS: "" },
    ...{ FRESHET_MODEL: bank(models.path), FRESHET_LOG_LEVEL: "silent", ...more },
  });
  const open = (changes = {}, model = undefined) => openWarehouse({ ...settings, ...changes }, model);
  const topics = async () => (await peer.admin.listTopics()).filter((topic) => topic.startsWith(`${name}._`));
  return {
    ...{ name, settings, open, sql: database.sql },
    topic: async (kind) => (await topics()).find((topic) => topic.includes(kind)),
    /** Two that start at once. The second closes first, and the first then knows that it is alone. */
    async pair(changes = {}) {
      const members = await Promise.all([open(changes), open(changes)]);
      const count = (processes) =>
        eventually(async () => (await members[0].get("/v1/status")).group.processes === processes);
      await count(2);
      const close = async () => {
        await members[1][Symbol.asyncDispose]();
        await count(1);
        await members[0][Symbol.asyncDispose]();
      };
      return Object.assign(members, { [Symbol.asyncDispose]: close });
    },
    /** How many generations Kafka, Redis and ClickHouse each have. */
    async stored() {
      const tables = await database.sql(
        "SELECT name FROM system.tables WHERE database = 'db' AND name LIKE '%dwd_payment_%'",
      );
      const counted = (names) =>
        new Set(names.flatMap((it) => it.slice(name.length).match(/\b[0-9a-f]{8}\b/) ?? [])).size;
      return [counted(await topics()), counted(await redis.keys(`${name}:*`)), tables.length];
    },
    /** The count and the large ones of the rows that a consumer of the published topic ends up with. */
    async consumed() {
      const messages = await peer.messagesIn(`${name}.dwd_payment`);
      const rows = [...new Map(messages.map(({ key, value }) => [key, JSON.parse(value)])).values()].filter(
        Boolean,
      );
      return [rows.length, rows.filter(({ large }) => large).length];
    },
    async [Symbol.asyncDispose]() {
      await database[Symbol.asyncDispose]();
      for (const key of await redis.keys(`${name}:*`)) await redis.del(key);
    },
  };
}

const comesTo = (member, values) =>
  eventually(async () => {
    const answer = await ask(member, "count", "large");
    expect(answer).toMatchObject({ values, meta: { warnings: [] } });
  }, 60_000);

test("a group follows a rebuild that one process is asked for, and its topics come level", async () => {
  await using space = await namespaceOf({ FRESHET_KAFKA_PUBLISH: "dwd", ...MANUAL });
  {
    await using pair = await space.pair();
    const [first, second] = pair;
    await first.send("db", [...BRANCHES, ...payments(1, 1000)]);
    expect(await space.consumed()).toEqual([1000, 500]);
    expect(await space.stored()).toEqual([1, 1, 1]);

    // What one process has acknowledged the other shows, before, during and after the switch.
    let [isOver, count] = [false, 1000];
    const rebuilt = rebuild(second).finally(() => (isOver = true));
    while (!isOver) {
      await second.send("db", [payment(1000 * ++count)]);
      expect((await ask(first, "count")).values).toEqual([count]);
    }
    expect(await rebuilt).toMatchObject({ state: "idle" });
    await first.send(
      "db",
      Array.from({ length: count - 1000 }, (_, at) =>
        remove("payments", row(1000 * (1001 + at)), { ts: SECOND + 2 }),
      ),
    );
    expect(await space.stored()).toEqual([2, 2, 2]);
  }
  expect(await space.stored()).toEqual([1, 1, 1]);

  await peer.send(`${space.name}.ods.db`, [remove("payments", row(950), { ts: SECOND + 2 })]);
  await using pair = await space.pair({ FRESHET_MODEL: bank(models.path, CHANGED) });
  const [first, second] = pair;
  expect(await ask(second, "large")).toMatchObject({ values: [500], meta: { outdated: true } });
  expect(await rebuild(first)).toMatchObject({ state: "idle" });
  expect(await ask(second, "count", "large")).toMatchObject({ values: [999, 99], meta: { warnings: [] } });
  await eventually(async () => expect(await space.consumed()).toEqual([999, 99]), 60_000);
});

test("a warehouse goes from one process to a group, to other shards and back, while its old tables answer", async () => {
  await using space = await namespaceOf(MANUAL);
  {
    await using lone = await space.open(ALONE);
    await lone.send("db", [...BRANCHES, ...payments(1, 600)]);
  }
  let count = 600;
  const move = async (members) => {
    await members[0].send("db", [payment(count + 1)]);
    for (const member of members)
      expect(await ask(member, "count")).toMatchObject({ values: [count], meta: { outdated: true } });
    expect(await rebuild(members[0])).toMatchObject({ state: "idle" });
    count++;
    for (const member of members) await comesTo(member, [count, count - 499]);
  };
  {
    await using pair = await space.pair();
    await move(pair);
  }
  for (const changes of [{ FRESHET_SHARDS: "3" }, ALONE]) {
    expect(await space.stored()).toEqual([1, 1, 1]);
    await using member = await space.open(changes);
    await move([member]);
  }
  expect(await space.stored()).toEqual([0, 1, 1]);
});

test("a group comes back from a lost sink, shuffle or journal", async () => {
  await using space = await namespaceOf();
  {
    await using pair = await space.pair();
    const [first, second] = pair;
    await first.send("db", [...BRANCHES, ...payments(1, 600)]);
    await space.sql("DROP DATABASE db SYNC");
    expect(await ask(second, "count")).toMatchObject({
      status: 503,
      error: { message: expect.stringContaining("lost rows") },
    });
    for (const member of pair) await comesTo(member, [600, 101]);
  }
  await peer.delete(await space.topic("_journal"));
  await using member = await space.open();
  await comesTo(member, [600, 101]);
});

test("a shuffle that was shortened is rebuilt, unless the log is short too", async () => {
  await using space = await namespaceOf();
  const spoil = async () => {
    await peer.expire(await space.topic("_shuffle"), 1);
    await redis.del(await redis.keys(`${space.name}:*`));
  };
  {
    await using member = await space.open();
    await member.send("db", [...BRANCHES, ...payments(1, 600)]);
  }
  const first = await space.topic("_shuffle");
  await spoil();
  {
    await using member = await space.open();
    await eventually(
      async () => (await space.stored())[0] === 2 && (await member.get("/v1/rebuild")).state === "idle",
    );
    await comesTo(member, [600, 101]);
  }
  expect(await space.topic("_shuffle")).not.toBe(first);

  await peer.expire(`${space.name}.ods.db`, 1);
  await peer.delete(await space.topic("_shuffle"));
  await using member = await space.open();
  expect(await member.get("/v1/rebuild")).toMatchObject({
    state: "failed",
    error: expect.stringContaining("no longer has 1 of"),
  });
  expect(await ask(member, "count")).toMatchObject({ status: 503 });
  expect(await rebuild(member, "partial")).toMatchObject({ state: "idle" });
  expect((await ask(member, "count")).values[0]).toBeGreaterThanOrEqual(599);
});

test("a journal that is deleted while it is written to is not waited for", async () => {
  await using space = await namespaceOf({ FRESHET_SHARDS: "1" });
  await using member = await space.open();
  await member.send("db", [payment(700)]);
  await peer.delete(await space.topic("_journal"));
  await peer.send(`${space.name}.ods.db`, [payment(701)]);
  await comesTo(member, [2, 2]);
});

test("a journal that has lost its batches is not begun again", async () => {
  await using space = await namespaceOf({ FRESHET_SHARDS: "1" });
  {
    await using member = await space.open();
    await member.send("db", [payment(700)]);
  }
  const journal = await space.topic("_journal");
  await peer.expire(journal, -1);
  {
    await using member = await space.open();
    await member.send("db", [payment(701)]);
    await comesTo(member, [2, 2]);
  }
  expect(await peer.admin.listTopics()).not.toContain(journal);
});

test("a sink that has lost only its last batches is noticed", async () => {
  await using space = await namespaceOf({ FRESHET_SHARDS: "1" });
  {
    await using member = await space.open();
    await member.send("db", [payment(700)]);
  }
  await space.sql("DROP DATABASE db SYNC");
  await redis.del(await redis.keys(`${space.name}:*:board`));
  await using member = await space.open();
  await comesTo(member, [1, 1]);
});

test("rows that are published after their shard has moved on are put right", async () => {
  await using space = await namespaceOf({ FRESHET_KAFKA_PUBLISH: "dwd" });
  await using first = await space.open();
  const [woken, { publish }] = [Promise.withResolvers(), Dispatch.prototype];
  let late = null;
  using _paused = spyOn(Dispatch.prototype, "publish").mockImplementation(function (tables) {
    if (late || tables.length === 0 || this.parts.expirer) return publish.call(this, tables);
    late = woken.promise.then(() => publish.call(this, tables));
    return late;
  });
  await first.post(
    "/v1/ingest/db",
    payments(1, 20)
      .map((it) => JSON.stringify(it))
      .join("\n"),
  );
  await eventually(() => late !== null);

  await using second = await space.open();
  await second.send(
    "db",
    Array.from({ length: 20 }, (_, at) => correction(1 + at)),
  );
  expect(await space.consumed()).toEqual([20, 20]);
  woken.resolve();
  await late;
  await eventually(async () => expect(await space.consumed()).toEqual([20, 20]), 30_000);
});

test("a shard frees the days that have expired, and keeps what other shards rest on", async () => {
  await using space = await namespaceOf({ FRESHET_MODEL: "" });
  const model = cafe(["daily", "newcomers"]);
  const nowMs = Date.now();
  const visits = (daysAgo) =>
    Array.from({ length: 10 }, (_, guest) => ({ guest, at: nowMs - daysAgo * 86_400_000 }));
  const groupsKept = async () => {
    const fields = await Promise.all((await redis.keys(`${space.name}:*`)).map((key) => redis.hkeys(key)));
    return fields.flat().filter((field) => field.startsWith("dedup")).length;
  };
  {
    await using member = await space.open({}, model);
    await member.send("door", [9, 8, 0].flatMap(visits));
  }
  // Of the 40 groups, today's ten stay, and the ten newcomers.
  await using _member = await space.open({}, model);
  await eventually(async () => expect(await groupsKept()).toBe(20), 30_000);
});
