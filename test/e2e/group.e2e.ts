import { afterAll, expect, test } from "bun:test";
import { differences } from "../exactness/comparison.ts";
import { inBatches, post, settle, withRepeats } from "../exactness/delivery.ts";
import { DIALECTS } from "../exactness/dialects.ts";
import { randomFrom } from "../exactness/random.ts";
import { randomShop } from "../exactness/shop.ts";
import { openWarehouse } from "../support/warehouse.ts";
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
