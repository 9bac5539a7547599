import { expect, test } from "bun:test";
import { randomFrom, seeds, times } from "../../test/exactness/random.ts";
import { State } from "./state.ts";

const AS_IS = { pack: (value) => value, unpack: (packed) => packed };

function memoryStore() {
  const stored = new Map();
  const reads = [];
  return {
    reads,
    async read(space, keys) {
      if (space !== "~root") reads.push(keys);
      return keys.map((key) => stored.get(`${space}/${key}`));
    },
    async commit(writes) {
      for (const { space, keys, values } of writes)
        for (const [at, key] of keys.entries()) stored.set(`${space}/${key}`, values[at] ?? undefined);
    },
  };
}

async function open(store, cacheBytesMax) {
  const state = await State.open(store, cacheBytesMax);
  const spaces = times(2, (at) => state.space(`space${at}`, AS_IS));
  const checkpoint = () => store.commit(state.takeChanges());
  return { state, spaces, space: spaces[0], checkpoint };
}

async function put(space, keys, value) {
  for (const cell of await space.fetch(keys)) space.set(cell, value);
}

const valuesOf = async (space, keys) => (await space.fetch(keys)).map((cell) => cell.value);
const ids = (from, count) => times(count, (at) => `${from + at}`);

test.each(seeds(20))(
  "the cache acts as a Map through evictions, checkpoints and crashes (seed %d)",
  async (seed) => {
    const { between, chance, pick } = randomFrom(seed);
    const [store, budget] = [memoryStore(), pick([0, 3000, 20_000])];
    let [live, saved] = [new Map(), new Map()];
    let opened = await open(store, budget);
    for (let step = 0; step < 300; step++) {
      const at = between(0, 1);
      const space = opened.spaces[at];
      const keys = times(between(1, 12), () => `${pick(["", "", "k"])}${between(0, 5 + (step >> 1))}`);
      for (const cell of await space.fetch(keys)) {
        expect(cell.value).toEqual(live.get(`${at}/${cell.key}`));
        if (chance(0.4)) continue;
        const value = pick([undefined, 0, [null], [step, "茶".repeat(between(0, 99))], 2n ** 63n]);
        space.set(cell, value);
        live.set(`${at}/${cell.key}`, value);
      }
      if (chance(0.2)) {
        await opened.checkpoint();
        saved = new Map(live);
      }
      if (chance(0.5)) opened.state.endRound();
      if (chance(0.03)) [opened, live] = [await open(store, budget), new Map(saved)];
    }
  },
);

test.each([100_000, 1_000_000])(
  "with a checkpoint whenever it is full, the cache keeps near %d bytes",
  async (budget) => {
    const { state, spaces, checkpoint } = await open(memoryStore(), budget);
    const sizes = [];
    for (let round = 0; round < 600; round++) {
      for (const space of spaces) await put(space, ids(round * 10, 20), "x".repeat(50));
      state.endRound();
      if (state.isFull) await checkpoint();
      sizes.push(state.cacheBytes);
    }
    expect(Math.max(...sizes)).toBeWithin(budget / 2, 1.5 * budget);
  },
);

test("values that are being committed stay in memory", async () => {
  const { state, space } = await open(memoryStore(), 0);
  await put(space, ["a"], "uncommitted");
  state.takeChanges();
  expect(await valuesOf(space, ["a"])).toEqual(["uncommitted"]);
});

test("keys and values of any size come back, from the cache and from the store", async () => {
  const store = memoryStore();
  const { state, space, checkpoint } = await open(store, Infinity);
  const keys = ["", "\0", "茶🍵", "k".repeat(700_000), ...ids(0, 5000)];
  const values = keys.map((_, at) => (at % 1000 === 1 ? "v".repeat(1_500_000) : at));
  for (const [at, key] of keys.entries()) {
    await put(space, [key], values[at]);
    state.endRound();
  }
  expect(await valuesOf(space, keys)).toEqual(values);
  await checkpoint();
  expect(await valuesOf((await open(store, 0)).space, keys)).toEqual(values);
});

test("new ascending keys need no read, even after eviction and reopening", async () => {
  const store = memoryStore();
  for (const start of [0, 600]) {
    const { space, checkpoint } = await open(store, 0);
    for (const from of [start, start + 200, start + 400]) {
      await put(space, ids(from, 200), from);
      await checkpoint();
    }
  }
  expect(store.reads).toEqual([]);
});

test("nor do keys that rise below greater ones", async () => {
  const store = memoryStore();
  for (const keys of [["9500", "100000000"], ids(1, 2000), ids(2001, 6000)]) {
    const { space, checkpoint } = await open(store, 0);
    await put(space, keys, "kept");
    await checkpoint();
  }
  expect(store.reads).toEqual([]);
});

test("state with one greatest key for each space opens whole, and stays so", async () => {
  const store = memoryStore();
  const first = await open(store, 0);
  await put(first.space, ["7", "35"], "kept");
  await first.checkpoint();
  const root = Buffer.from(JSON.stringify({ notes: {}, greatestKeys: { space0: "35", space1: null } }));
  await store.commit([{ space: "~root", keys: ["root"], values: [root] }]);
  await (await open(store, 0)).checkpoint();
  expect(await valuesOf((await open(store, 0)).space, ["7", "35", "36"])).toEqual([
    "kept",
    "kept",
    undefined,
  ]);
  expect(store.reads).toEqual([["7", "35"]]);
});

test("cold keys are read once, in one round trip, and a null key has no cell", async () => {
  const store = memoryStore();
  const first = await open(store, Infinity);
  await put(first.space, ["11", "13"], "kept");
  await first.checkpoint();
  const { space } = await open(store, Infinity);
  for (const _ of ["cold", "hot"])
    expect(await valuesOf(space, ["11", "12", "13", "11", "14"])).toEqual([
      "kept",
      undefined,
      "kept",
      "kept",
      undefined,
    ]);
  expect(await space.fetch([null])).toEqual([null]);
  expect(store.reads).toEqual([["11", "12", "13"]]);
});

test("a key that changes many times between checkpoints is written once", async () => {
  const { state, space } = await open(memoryStore(), Infinity);
  for (const key of "abcabcabc") {
    await put(space, [key], key);
    state.endRound();
  }
  const written = () =>
    state.takeChanges().flatMap((write) => (write.space === space.name ? write.keys : []));
  expect([written(), written()]).toEqual([["a", "b", "c"], []]);
});

test("a note is saved as it stood at the checkpoint", async () => {
  const store = memoryStore();
  const { state } = await open(store, 0);
  const note = state.note("counts", { seen: 0 });
  note.seen = 1;
  const writes = state.takeChanges();
  note.seen = 2;
  await store.commit(writes);
  expect((await open(store, 0)).state.note("counts", { seen: 0 })).toEqual({ seen: 1 });
});

test("two operators cannot share a space", async () => {
  const { state, space } = await open(memoryStore(), 0);
  expect(() => state.space(space.name, AS_IS)).toThrow("is taken");
});
