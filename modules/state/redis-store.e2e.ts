import { expect, test } from "bun:test";
import { basename } from "node:path";
import { Redis } from "ioredis";
import { freshNamespace, service } from "../../test/e2e/support/services.ts";
import { Links, ServerError, Unavailable } from "../links/mod.ts";
import { RedisShards } from "./redis-shards.ts";
import { RedisStore } from "./redis-store.ts";
import { storeContract } from "./store.contract.ts";
import { StateLost } from "./store.ts";

const open = async (key) => RedisStore.open({ url: (await service("redis")).url, key, links: new Links() });
const write = (byte) => [{ space: "s", keys: ["a"], values: [Uint8Array.of(byte)] }];
const failureOf = (promise) => promise.then(() => null).catch((error) => error);

storeContract((place) => open(basename(place)));

async function opened() {
  const key = freshNamespace();
  const [store, redis] = [await open(key), new Redis((await service("redis")).url)];
  const dispose = () => redis.del(key).finally(() => Promise.all([redis.quit(), store.close()]));
  return { key, store, redis, [Symbol.asyncDispose]: dispose };
}

test("a store that went back in time takes nothing until it is claimed again", async () => {
  await using place = await opened();
  const { key, store, redis } = place;
  await store.commit(write(1));
  const older = await redis.dumpBuffer(key);
  await store.commit(write(2));
  await redis.restore(key, 0, older, "REPLACE");

  expect(await failureOf(store.read("s", ["a"]))).toBeInstanceOf(StateLost);
  expect(await failureOf(store.commit(write(3)))).toBeInstanceOf(StateLost);
  expect(await failureOf(Array.fromAsync(store.keys("s")))).toBeInstanceOf(StateLost);
  await store.claim();
  expect([...(await store.read("s", ["a"]))[0]]).toEqual([1]);
});

test("a process whose state another has taken over can write no more", async () => {
  await using place = await opened();
  const second = await open(place.key);
  await second.commit(write(2));
  expect(await failureOf(place.store.commit(write(1)))).toBeInstanceOf(ServerError);
  expect([...(await second.read("s", ["a"]))[0]]).toEqual([2]);
  await second.close();
});

test("a view of a shard that has changed hands says so at once, and a new one reads it", async () => {
  const { url } = await service("redis");
  const shards = await RedisShards.open({ url, key: freshNamespace(), links: new Links() }, 1);
  const ofNobody = await shards.viewOf(0);
  await (await shards.claim(0, 1)).commit(write(1));
  const ofFirst = await shards.viewOf(0);
  await shards.claim(0, 2);

  for (const view of [ofNobody, ofFirst])
    expect(await failureOf(view.read("s", ["a"]))).toBeInstanceOf(Unavailable);
  expect([...(await (await shards.viewOf(0)).read("s", ["a"]))[0]]).toEqual([1]);
  await shards.drop().finally(() => shards.close());
});

test("the largest checkpoint is one commit", async () => {
  await using place = await opened();
  const keys = Array.from({ length: 400_000 }, (_, at) => `${at}`);
  await place.store.commit([
    { space: "s", keys, values: keys.map((_, at) => (at % 4 ? Uint8Array.of(1) : null)) },
  ]);
  expect((await place.store.read("s", keys)).filter(Boolean)).toHaveLength(300_000);
});
