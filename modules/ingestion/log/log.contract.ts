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

/** A log may join or cut entries, and keep rejections apart. Each record and rejection keeps its arrival. */
export function itemsOf(entries) {
  const items = (list) =>
    entries.flatMap(({ source, receivedMs, snapshot, origin, messages, ...rest }) =>
      rest[list].map((item) => ({
        source,
        receivedMs,
        snapshot,
        origin: messages ? undefined : origin,
        item,
      })),
    );
  return { records: items("records"), rejections: items("rejections") };
}

/** The runs of a live reader, up to what is now the end. */
export async function runsToEnd(reader, from = {}, limits = ALL) {
  const end = await reader.end();
  const runs = [];
  for (let at = from; distance(at, end) > 0; ) {
    const more = Promise.withResolvers();
    const stopListening = reader.onAppend(more.resolve);
    const run = await reader.read(at, limits);
    if (distance(at, run.to) > 0) runs.push(run);
    else await more.promise;
    stopListening();
    at = run.to;
  }
  return runs;
}

export const readToEnd = async (reader, from) =>
  (await runsToEnd(reader, from)).flatMap(({ entries }) => entries);

const expectSame = (entries, expected) => expect(itemsOf(entries)).toEqual(itemsOf(expected));

/**
 * What every log promises. `open(place)` gives the same log for the same place, which is a new, empty folder.
 * It has the sources `app` and `cdc`, with one partition each at most.
 */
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

    promise(
      "records and rejections come back as they went in, before and after reopening",
      async (log, reopen) => {
        const rejections = [{ line: 3, reason: "not JSON", text: " {\n\0坏" }];
        const entries = [
          entry({ text: "茶 🍵\n\u2028\ufffd" }, { text: "长".repeat(100_000) }),
          { ...entry({ id: 1 }), snapshot: { table: "users", asOfMs: 5 }, rejections },
          { ...entry({ id: 2 }), origin: "/var/log/应用.log", receivedMs: 1_600_000_000_000 },
          { ...entry(), source: "cdc", rejections },
        ];
        await appendEach(log, entries);
        expectSame(await readToEnd(log), entries);
        expectSame(await readToEnd(await reopen()), entries);
      },
    );

    promise("a reader that keeps up is given the very entry, so that it need not parse it", async (log) => {
      const { to } = await log.read({}, ALL);
      const appended = { ...entry(1, 2), rejections: [{ line: 3, reason: "bad", text: "{" }] };
      const [after] = await appendEach(log, [appended]);
      const run = await log.read(to, ALL);
      expect([run.entries.length, distance(run.to, after)]).toEqual([1, 0]);
      expect(run.entries[0]).toBe(appended);
    });

    promise("each record, rejected or not, takes one offset", async (log) => {
      const after = await log.append({ ...entry(1, 2), rejections: [{ line: 3, reason: "bad", text: "{" }] });
      expect([distance({}, after), distance({}, await log.end())]).toEqual([3, 3]);
    });

    promise("appends that overlap are read in the order of the calls", async (log, reopen) => {
      const entries = [entry("slow".repeat(200_000)), ...numbered(50)];
      const positions = await Promise.all(entries.map((each) => log.append(each)));
      expect(positions.filter((position, at) => distance({}, position) <= at)).toEqual([]);
      expectSame(await readToEnd(await reopen()), entries);
    });

    promise("a read gives at least one entry, and the next starts where it ended", async (log, reopen) => {
      await appendEach(log, numbered(3));
      const runs = await runsToEnd(await reopen(), {}, { bytesMax: 1 });
      expect(runs.map(({ entries }) => itemsOf(entries))).toEqual(numbered(3).map((each) => itemsOf([each])));
    });

    promise("a read gives about as many bytes as were asked for", async (log, reopen) => {
      const until = (await appendEach(log, Array(20).fill(entry("x".repeat(1000))))).at(-1);
      const count = async (opened, limits) => itemsOf((await opened.read({}, limits)).entries).records.length;
      expect(await count(log, { bytesMax: 5000 })).toBeWithin(3, 8);
      expect(await count(await reopen(), { bytesMax: 5000, until })).toBeWithin(3, 8);
    });

    promise("the same two positions always hold the same records", async (log, reopen) => {
      const [from, , until] = await appendEach(log, numbered(5));
      const between = async (opened) => {
        const { entries, to } = await opened.read(from, { ...ALL, until });
        expectSame(entries, numbered(3).slice(1));
        expect(distance(from, to)).toBe(2);
      };
      await between(log);
      await between(log);
      expect((await log.read({}, { ...ALL, until: {} })).entries).toEqual([]);
      expect(await log.read(until, { ...ALL, until: from })).toEqual({ entries: [], to: until });
      await between(await reopen());
    });

    promise("a reopened log goes on from its end", async (log, reopen) => {
      const before = await log.append(entry("old"));
      const reopened = await reopen();
      expect(distance({}, await reopened.end())).toBe(1);
      await reopened.append(entry("new"));
      expectSame((await reopened.read(before, ALL)).entries, [entry("new")]);
    });

    promise("every listener is called once there is more to read", async (log) => {
      const listen = () =>
        new Promise((resolve) => log.onAppend(() => distance({}, log.knownEnd) === 1 && resolve("heard")));
      const heard = Promise.all([listen(), listen()]);
      await log.append(entry(1));
      expect(await heard).toEqual(["heard", "heard"]);
    });

    promise("a release keeps all that comes after it", async (log, reopen) => {
      const [, released] = await appendEach(log, numbered(4));
      await log.release(released);
      expectSame(await readToEnd(await reopen(), released), numbered(4).slice(2));
    });

    promise(
      "a follower reads one source, from its start and as often as it likes, and takes nothing from the log",
      async (log) => {
        const change = (n) => ({ ...entry({ n }), source: "cdc" });
        const rejected = (source) => ({
          ...entry(),
          source,
          rejections: [{ line: 1, reason: "bad", text: "{" }],
        });
        await appendEach(log, [change(1), entry(2), rejected("app")]);
        const follower = await log.follow("cdc");
        expectSame(await readToEnd(follower), [change(1)]);
        await appendEach(log, [entry(3), change(4), rejected("cdc"), entry(5)]);
        expectSame(await readToEnd(follower), [change(1), change(4), rejected("cdc")]);
        await follower.close();
        expect(itemsOf(await readToEnd(log)).records).toHaveLength(5);
      },
    );
  });
}
