import { describe, expect, test } from "bun:test";
import { scratchFolder } from "../../../test/support/warehouse.ts";
import { distance } from "./log.ts";

export const ALL = { bytesMax: Infinity };

export const entry = (...records) => ({
  source: "app",
  receivedMs: 1_700_000_000_000,
  snapshot: null,
  records: records.map((record) => JSON.stringify(record)),
  rejections: [],
});

export const numbered = (count) => Array.from({ length: count }, (_, n) => entry({ n }));

/** Appends one at a time, and gives the position after each. */
export async function appendEach(log, entries) {
  const positions = [];
  for (const each of entries) positions.push(await log.append(each));
  return positions;
}

/** What every log promises. `open(place)` gives the same log for the same place, which is a new, empty folder. */
export function logContract(open) {
  const promise = (name, check) =>
    test(name, async () => {
      using place = scratchFolder();
      let log = await open(place.path);
      const reopen = async () => {
        await log.close();
        log = await open(place.path);
        return log;
      };
      await check(log, reopen).finally(() => log.close());
    });

  describe("the log contract", () => {
    promise("a read of a new log gives nothing, and does not wait", async (log) => {
      const { entries, to } = await log.read({}, ALL);
      expect([entries, distance({}, to), distance({}, await log.end())]).toEqual([[], 0, 0]);
    });

    promise("entries come back whole, before and after reopening", async (log, reopen) => {
      const rejections = [{ line: 3, reason: "not JSON", text: "{\n\0坏" }];
      const entries = [
        entry({ text: "茶 🍵\n\u2028" }, { text: "长".repeat(100_000) }),
        { ...entry({ id: 1 }), source: "cdc", snapshot: { table: "users", asOfMs: 5 }, rejections },
        { ...entry(), rejections },
      ];
      await appendEach(log, entries);
      expect((await log.read({}, ALL)).entries).toEqual(entries);
      expect((await (await reopen()).read({}, ALL)).entries).toEqual(entries);
    });

    promise("each record, rejected or not, takes one offset", async (log) => {
      const after = await log.append({ ...entry(1, 2), rejections: [{ line: 3, reason: "bad", text: "{" }] });
      expect([distance({}, after), distance({}, await log.end())]).toEqual([3, 3]);
    });

    promise("appends that overlap are read in the order of the calls", async (log, reopen) => {
      const entries = [entry("slow".repeat(200_000)), ...numbered(50)];
      const positions = await Promise.all(entries.map((each) => log.append(each)));
      expect(positions.filter((position, at) => distance({}, position) <= at)).toEqual([]);
      expect((await (await reopen()).read({}, ALL)).entries).toEqual(entries);
    });

    promise("a read gives at least one entry, and the next starts where it ended", async (log) => {
      await appendEach(log, numbered(3));
      let from = {};
      for (const entries of [...numbered(3).map((each) => [each]), []]) {
        const run = await log.read(from, { bytesMax: 1 });
        expect(run.entries).toEqual(entries);
        from = run.to;
      }
      expect(distance(from, await log.end())).toBe(0);
    });

    promise("a read gives about as many bytes as were asked for", async (log) => {
      await appendEach(log, Array(20).fill(entry("x".repeat(1000))));
      expect((await log.read({}, { bytesMax: 5000 })).entries.length).toBeWithin(3, 8);
    });

    promise("the same two positions always hold the same entries", async (log, reopen) => {
      const [from, , until] = await appendEach(log, numbered(5));
      const between = async (opened) => {
        const { entries, to } = await opened.read(from, { ...ALL, until });
        expect([entries, distance(from, to)]).toEqual([numbered(3).slice(1), 2]);
      };
      await between(log);
      await between(log);
      expect((await log.read({}, { ...ALL, until: {} })).entries).toEqual([]);
      await between(await reopen());
    });

    promise("a reopened log goes on from its end", async (log, reopen) => {
      const before = await log.append(entry("old"));
      const reopened = await reopen();
      expect(distance({}, await reopened.end())).toBe(1);
      await reopened.append(entry("new"));
      expect((await reopened.read(before, ALL)).entries).toEqual([entry("new")]);
    });

    promise("every listener is called once there is more to read", async (log) => {
      const listen = () =>
        new Promise((resolve) =>
          log.onAppend(async () => distance({}, await log.end()) === 1 && resolve("heard")),
        );
      const heard = Promise.all([listen(), listen()]);
      await log.append(entry(1));
      expect(await heard).toEqual(["heard", "heard"]);
    });

    promise("a release keeps all that comes after it", async (log, reopen) => {
      const [, released] = await appendEach(log, numbered(4));
      await log.release(released);
      expect((await (await reopen()).read(released, ALL)).entries).toEqual(numbered(4).slice(2));
    });
  });
}
