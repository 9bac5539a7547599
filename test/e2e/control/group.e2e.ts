import { afterAll, expect, spyOn, test } from "bun:test";
import { Redis } from "ioredis";
import { inspectedOf } from "../../../api/wiring/checks.ts";
import example from "../../../examples/checks.ts";
import { Liaison } from "../../../modules/quality/liaison.ts";
import { Inspection } from "../../../modules/quality/mod.ts";
import { randomFrom, times } from "../../exactness/random.ts";
import { byName, checkNow } from "../../support/checks.ts";
import { DAY, insert, NOON, remove, SECOND, update } from "../../support/records.ts";
import { openWarehouse } from "../../support/warehouse.ts";
import { groupSettings } from "../support/group.ts";
import { eventually, kafkaPeer } from "../support/kafka.ts";
import { service } from "../support/services.ts";

const peer = await kafkaPeer((await service("kafka")).url);
afterAll(() => peer.close());

/** Two processes with a shard each, the leader first. */
async function openPair(model) {
  const namespace = peer.namespace();
  const topics = model && { FRESHET_KAFKA_TOPICS: `erp=${namespace}.erp` };
  const settings = await groupSettings({ FRESHET_NAMESPACE: namespace, FRESHET_SHARDS: "2", ...topics });
  const opened = new AsyncDisposableStack();
  const members = [
    opened.use(await openWarehouse(settings, model)),
    opened.use(await openWarehouse(settings, model)),
  ];
  const shardsOf = async (member) => (await member.get("/v1/status")).group.own_shards;
  await eventually(async () =>
    (await Promise.all(members.map(shardsOf))).every(({ length }) => length === 1),
  );
  if (!members[0].freshet.warehouse.bulletin.leads) members.reverse();
  return Object.assign(opened, { members, settings });
}

test.concurrent("a verdict comes from memory, and is never stale whichever process writes", async () => {
  await using pair = await openPair();
  const [one, two] = pair.members;
  const users = [1, 2, 3];
  const countOf = async (user) => (await two.get(`/v1/risk/users/${user}?date=${DAY}`)).evidence[0].count;
  const asked = spyOn(two.freshet.warehouse.answers, "query");
  const inMemory = () =>
    eventually(async () => {
      asked.mockClear();
      await Promise.all(users.map(countOf));
      return asked.mock.calls.length === 0;
    });
  const { between, chance } = randomFrom(1);
  const rows = new Map();
  const redis = pair.adopt(new Redis(pair.settings.FRESHET_REDIS_URL), (its) => its.disconnect());

  for (let step = 1; step <= 12; step++) {
    await inMemory();
    const id = between(1, 6);
    const row = { id, user_id: between(1, 3), order_id: id, create_time: NOON };
    const [before, rest] = [rows.get(row.id), { ts: SECOND + step }];
    let change = before
      ? update("order_refund_info", row, before, rest)
      : insert("order_refund_info", row, rest);
    rows.set(row.id, row);
    if (before && chance(0.4) && rows.delete(row.id)) change = remove("order_refund_info", before, rest);
    await one.send("cdc", [change]);
    if (step % 4 === 0)
      expect(await redis.del(await redis.keys(`*${pair.settings.FRESHET_NAMESPACE}*:notes`))).toBe(1);
    const expected = users.map((user) => [...rows.values()].filter(({ user_id }) => user_id === user).length);
    expect(await Promise.all(users.map(countOf))).toEqual(expected);
  }
});

test.concurrent("the leader's glance finds what any process wrote, and all show its result", async () => {
  await using pair = await openPair(example);
  let seconds = 0;
  const [leader, follower] = pair.members.map(({ freshet: { warehouse } }) => {
    const inspected = {
      ...inspectedOf({ warehouse, extensions: [] }),
      now: () => Date.now() + 1000 * seconds,
    };
    const inspection = new Inspection(
      byName(example.checks).items_have_invoices,
      inspected,
      new AbortController().signal,
    );
    warehouse.runner.onDelivered((tables) => inspection.note(tables));
    return {
      inspection,
      liaison: new Liaison([inspection], inspected),
      bulletin: warehouse.bulletin,
      warehouse,
    };
  });
  const item = (id) => insert("item", { id, invoice_id: id, price: 1, added: NOON });
  const invoice = (id) => insert("invoice", { id, total: 1, issued: NOON });
  await pair.members[1].send("erp", times(20, (id) => [item(id), invoice(id)]).flat());
  await leader.warehouse.settled();
  while (leader.inspection.pace()) await leader.inspection.turn();
  await leader.liaison.tick();
  expect(leader.inspection.result.state).toBe("passing");

  await pair.members[1].send(
    "erp",
    times(20, (id) => item(100 + id)),
  );
  await leader.warehouse.settled();
  seconds = 20;
  await leader.inspection.turn();
  expect(leader.inspection.result.offending).toBeWithin(1, 20);
  await eventually(async () => {
    await follower.liaison.tick();
    await leader.liaison.tick();
    seconds += 20;
    // With nothing new to glance at, it would sweep.
    if (leader.inspection.pace() !== "routine") await leader.inspection.turn();
    return leader.inspection.result.offending === 20;
  });
  await leader.liaison.tick();
  await follower.liaison.tick();
  expect(follower.liaison.results).toMatchObject([{ message: expect.stringContaining("For 20 values") }]);
  seconds += 61;
  await follower.liaison.tick();
  expect(follower.liaison.results).toMatchObject([{ state: "pending" }]);

  // Notes that nobody has read make way for newer ones, and the reader learns of that.
  await leader.bulletin.read("large");
  for (const letter of "abcde") follower.bulletin.post("large", letter.repeat(2 ** 20));
  await follower.bulletin.flush();
  expect([await leader.bulletin.read("large"), await leader.bulletin.read("large")]).toEqual([null, []]);
});

test.concurrent("a fault shows on every process, and any of them can look for it", async () => {
  await using pair = await openPair(example);
  for (const { freshet } of pair.members)
    for (const extension of freshet.extensions) await extension.start?.();
  const [leader, follower] = pair.members;
  await leader.send("erp", [insert("item", { id: 1, invoice_id: 9, added: NOON })]);
  const found = { examples: [{ key: "9" }] };
  expect((await checkNow(follower)).items_have_invoices).toMatchObject({ state: "failing", ...found });
  const shown = async (member) => byName((await member.get("/v1/status")).checks).items_have_invoices;
  await eventually(async () => (await shown(follower)).state !== "pending");
  for (const member of pair.members) expect(await shown(member)).toMatchObject(found);
});
