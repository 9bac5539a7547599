import { describe, expect, test } from "bun:test";
import { scratchFolder } from "../../test/support/warehouse.ts";

const write = (space, values) => ({
  space,
  keys: Object.keys(values),
  values: Object.values(values).map((bytes) => bytes && Uint8Array.from(bytes)),
});

const read = async (store, space, keys) =>
  (await store.read(space, keys)).map((bytes) => bytes && [...bytes]);

/** What every store promises. `open(place)` gives the same store for the same place, which is a new, empty folder. */
export function storeContract(open) {
  const promise = (name, check) =>
    test(name, async () => {
      using place = scratchFolder();
      let store = await open(place.path);
      const reopen = async () => {
        await store.close();
        store = await open(place.path);
        return store;
      };
      await check(store, reopen).finally(() => store.close());
    });

  describe("the state store contract", () => {
    promise("a read answers each key in its place", async (store) => {
      await store.commit([write("s", { a: [1], b: [2] })]);
      expect(await read(store, "s", ["b", "none", "a", "b"])).toEqual([[2], undefined, [1], [2]]);
      expect(await read(store, "s", [])).toEqual([]);
    });

    promise("a value is any bytes, even none, or a view of a larger buffer", async (store) => {
      const every = Uint8Array.from({ length: 70_000 }, (_, at) => at);
      const values = [every, new Uint8Array(), every.subarray(5, 8)];
      await store.commit([{ space: "s", keys: ["a", "b", "c"], values }]);
      expect(await read(store, "s", ["a", "b", "c"])).toEqual(values.map((bytes) => [...bytes]));
    });

    for (const [what, keys] of [
      ["any characters", ["", "\0", "a", "A", "a ", "a\0", "a\0b", "茶", "🍵", "k".repeat(5000)]],
    ]) {
      promise(`a key may hold ${what}`, async (store) => {
        await store.commit([write("s", Object.fromEntries(keys.map((key, at) => [key, [at]])))]);
        expect(await read(store, "s", keys)).toEqual(keys.map((_, at) => [at]));
      });
    }

    promise("spaces never share a key", async (store) => {
      const places = [
        ["a", "bc"],
        ["ab", "c"],
        ["ab", "bc"],
        ["a", "b:c"],
        ["a:b", "c"],
      ];
      await store.commit(places.map(([space, key], at) => write(space, { [key]: [at] })));
      for (const [at, [space, key]] of places.entries())
        expect(await read(store, space, [key])).toEqual([[at]]);
    });

    promise("a space lists its own keys, however many", async (store) => {
      const keys = Array.from({ length: 12_000 }, (_, at) => `茶${at}`);
      const others = ["s", "s*(b)x", "sx(b)"].map((space) => write(space, { other: [1] }));
      await store.commit([write("s*(b)", Object.fromEntries(keys.map((key) => [key, [1]]))), ...others]);
      expect(new Set((await Array.fromAsync(store.keys("s*(b)"))).flat())).toEqual(new Set(keys));
    });

    promise("a commit replaces and deletes, and is safe to repeat", async (store) => {
      await store.commit([write("s", { a: [1], b: [1], c: [1] })]);
      for (const _ of ["once", "again"]) {
        await store.commit([write("s", { a: [2], b: null, d: null })]);
        expect(await read(store, "s", ["a", "b", "c", "d"])).toEqual([[2], undefined, [1], undefined]);
      }
    });

    promise("a commit of nothing changes nothing", async (store) => {
      await store.commit([write("s", { a: [1] })]);
      await store.commit([]);
      await store.commit([write("s", {})]);
      expect(await read(store, "s", ["a"])).toEqual([[1]]);
    });

    promise("a read during a commit sees all of it or none", async (store) => {
      const keys = Array.from({ length: 2000 }, (_, at) => `${at}`);
      for (let round = 0; round < 5; round++) {
        const committed = store.commit(keys.map((key) => write("s", { [key]: [round] })));
        expect(new Set((await read(store, "s", keys)).map(String)).size).toBe(1);
        await committed;
      }
    });

    promise("a reopened store has its commits", async (store, reopen) => {
      await store.commit([write("s", { a: [1], b: [1] })]);
      await store.commit([write("s", { a: null, b: [2] })]);
      expect(await read(await reopen(), "s", ["a", "b"])).toEqual([undefined, [2]]);
    });

    promise("clearing forgets every space for good, and the store goes on", async (store, reopen) => {
      await store.commit([write("s", { a: [1] }), write("t", { a: [1] })]);
      await store.clear();
      await store.commit([write("t", { b: [2] })]);
      const reopened = await reopen();
      expect(await read(reopened, "s", ["a"])).toEqual([undefined]);
      expect(await read(reopened, "t", ["a", "b"])).toEqual([undefined, [2]]);
    });
  });
}
