// What the cluster holds, as its other users see it.
import { describe, expect, test } from "bun:test";
import { eventually, FLAVORS, namespaceIn } from "../../../test/e2e/support/elasticsearch.ts";
import { service } from "../../../test/e2e/support/services.ts";
import { times } from "../../../test/exactness/random.ts";
import { Zone } from "../../calendar/mod.ts";
import { Links } from "../../links/mod.ts";
import { change, inserts, mark, plan, thing } from "../things.contract.ts";

const THINGS = plan().table;
const zone = new Zone("Asia/Shanghai");
const at = (id, time) => thing(id, { time: Date.parse(time) });

/** The ids behind the alias, by the end of their index's name. */
async function shown({ call, namespace }, table = "things") {
  const { hits } = await call("GET", `${namespace}.${table}/_search?size=100&sort=id`);
  const byIndex = Map.groupBy(hits.hits, ({ _index }) => _index.slice(`${namespace}.${table}.`.length));
  return Object.fromEntries(Array.from(byIndex, ([index, own]) => [index, own.map(({ _id }) => _id).join()]));
}

for (const flavor of FLAVORS) {
  const { url } = await service(flavor);
  describe(flavor, () => {
    test("each row is in the index of its own month or day in the zone, and leaves it when its time moves", async () => {
      await using cluster = namespaceIn(url);
      const rows = [at(1, "2020-11-30T23:59:59.999+08:00"), at(2, "2020-12-01T00:00+08:00"), thing(3)];
      const monthly = await cluster.open([THINGS], { zone });
      await monthly.write(mark(1), inserts(rows));
      expect(await shown(cluster)).toEqual({ "g1.2020-11": "1", "g1.2020-12": "2", "g1.other": "3" });
      await monthly.close();

      const daily = await cluster.open([THINGS], { zone, period: "day" });
      await daily.write(mark(2), change(rows[0], at(1, "2021-01-01T00:00+08:00")));
      await daily.write(mark(3), [...change(rows[2], at(3, "2020-12-31T23:59+08:00"))]);
      expect(await shown(cluster)).toEqual({ "g1.2021-01-01": "1", "g1.2020-12": "2,3" });
    });

    test("stray times share one index, and move out when their period gets its own", async () => {
      await using cluster = namespaceIn(url);
      let nowMs = Date.parse("2024-06-15");
      const sink = await cluster.open([THINGS], { now: () => nowMs });
      const early = [at(1, "2024-09-03"), at(2, "2024-09-04")];
      const strays = ["1970-01-01", "2099-01-01", "0001-06-01"].map((time, id) => at(10 + id, time));
      await sink.write(mark(1), inserts([...early, ...strays]));
      expect(await shown(cluster)).toEqual({ "g1.other": "1,10,11,12,2" });
      nowMs = Date.parse("2024-09-01");
      const written = sink.write(mark(2), change(early[0], null));
      const seen = new Set();
      while (Bun.peek.status(written) === "pending")
        seen.add(await sink.count(plan({ where: { test: "in", of: "id", values: ["2"] } })));
      await written;
      expect([...seen]).toEqual([1]);
      expect(await shown(cluster)).toEqual({ "g1.other": "10,11,12", "g1.2024-09": "2" });
      expect(await sink.query(plan())).toEqual([early[1], ...strays]);
    });

    test("the alias shows typed fields and live rows, and a late write does not revive a deleted one", async () => {
      await using cluster = namespaceIn(url);
      const sink = await cluster.open([THINGS]);
      const row = thing(1, {
        money: 12_999,
        time: Date.parse("2020-12-04T10:00Z"),
        date: 18_600,
        flag: true,
      });
      await sink.write(mark(1), inserts([row, { ...row, id: "2" }]));
      await sink.write(mark(2), change({ ...row, id: "2" }, null));
      await cluster.call("PUT", `${cluster.namespace}.things/_settings`, { gc_deletes: "0s" });
      await sink.write(mark(1), inserts([{ ...row, id: "2" }]));

      const { hits } = await cluster.call("POST", `${cluster.namespace}.things/_search`, {
        query: { range: { time: { gte: "2020-12-04" } } },
        docvalue_fields: ["id", "money", "flag", "time", "date"],
      });
      expect(hits.hits.map(({ fields }) => fields)).toEqual([
        {
          id: ["1"],
          money: [129.99],
          flag: [true],
          time: ["2020-12-04T10:00:00.000Z"],
          date: ["2020-12-04T00:00:00.000Z"],
        },
      ]);
    });

    test("generations, and names that begin alike, keep apart, and the alias is with the last to prepare", async () => {
      await using cluster = namespaceIn(url);
      await using neighbour = namespaceIn(url, `${cluster.namespace}-things`);
      const [links, longer] = [new Links(), { ...THINGS, name: "things_g1" }];
      const first = await cluster.open([THINGS, longer], { links });
      await first.write(mark(1), [...inserts([thing(1)]), ...inserts([thing(2)], longer)]);
      await (await neighbour.open([THINGS])).write(mark(1), inserts([thing(3)]));
      const second = await cluster.open([THINGS], { links, generation: "g11" });
      await second.write(mark(1), inserts([thing(4)]));
      await first.write(mark(2), inserts([at(5, "2020-12-04")]));
      expect(await shown(cluster)).toEqual({ "g11.other": "4" });
      expect([await first.count(plan()), await second.query(plan())]).toEqual([2, [thing(4)]]);

      await second.drop();
      expect(await cluster.indices("*g11*")).toEqual([]);
      expect(await shown(cluster)).toEqual({ "g1.other": "1", "g1.2020-12": "5" });
      expect([await shown(cluster, "things_g1"), await shown(neighbour)]).toEqual([
        { "g1.other": "2" },
        { "g1.other": "3" },
      ]);
    });

    test("at three in the morning past periods are merged, and the present one is left", async () => {
      await using cluster = namespaceIn(url);
      const segments = async (period) => {
        const { _all } = await cluster.call(
          "GET",
          `${cluster.namespace}.things.g1.${period}/_stats/segments`,
        );
        return _all.primaries.segments.count;
      };
      const sink = await cluster.open([THINGS], { zone });
      for (const batch of times(3, (at) => at + 1))
        await sink.write(mark(batch), inserts([at(batch, "2020-11-04"), at(10 + batch, "2020-12-04")]));
      await sink.close();
      expect(await segments("2020-11")).toBeGreaterThan(1);

      const moments = [Date.parse("2020-12-05T02:59:59.990+08:00")];
      const now = () => moments.shift() ?? Date.parse("2020-12-05T03:00+08:00");
      const merging = await cluster.open([THINGS], { zone, now });
      await eventually(async () => (await segments("2020-11")) === 1);
      expect(await segments("2020-12")).toBeGreaterThan(1);
      expect(await merging.count(plan())).toBe(6);
    });
  });
}
