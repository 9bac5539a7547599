import { describe, expect, test } from "bun:test";
import { eventually, FLAVORS, namespaceIn } from "../../../test/e2e/support/elasticsearch.ts";
import { gateway } from "../../../test/e2e/support/gateway.ts";
import { service } from "../../../test/e2e/support/services.ts";
import { Links } from "../../links/mod.ts";
import { inserts, mark, plan, thing } from "../things.contract.ts";

const THINGS = plan().table;
const dated = (id) => thing(id, { time: Date.parse("2020-12-04") });
const failure = (promise) => promise.then(null, ({ name, message }) => `${name}: ${message}`);

for (const flavor of FLAVORS) {
  const { url } = await service(flavor);
  describe(flavor, () => {
    test("items refused with 429 are sent again until they are stored, and a bad one fails the write", async () => {
      await using cluster = namespaceIn(url);
      const links = new Links();
      const sink = await cluster.open([THINGS], { links });
      await sink.write(mark(1), inserts([thing(1), dated(2)]));
      const index = `${cluster.namespace}.things.g1`;
      const block = (on) =>
        cluster.call("PUT", `${index}.other/_settings`, { "index.blocks.read_only_allow_delete": on });
      await block(true);
      const written = sink.write(mark(2), inserts([thing(3), dated(4), thing(5)]));
      await eventually(() => links.outages.length > 0);
      expect(links.outages).toMatchObject([{ kind: "full" }]);
      expect(await cluster.call("GET", `${index}.2020-12/_doc/4`)).toMatchObject({ found: true });
      await block(null);
      await written;
      expect([await sink.count(plan()), links.outages]).toEqual([5, []]);

      const bad = sink.write(mark(3), inserts([thing(6), thing(7, { number: 1e30 })]));
      expect(await failure(bad)).toMatch(/^ServerError: Elasticsearch at .* refuses a write: .*\[number\]/);
    });

    test("a password is sent and never shown, and every request is safe to repeat when its reply is lost", async () => {
      await using cluster = namespaceIn(url);
      using gate = gateway(url, { path: "/search", credentials: "shop:p@ss/word" });
      const refused = await failure(cluster.open([THINGS], { url: gate.as("shop:hunter2") }));
      expect(refused).toMatch(/^ServerError: Cannot use Elasticsearch at .*FRESHET_SINK_URL.*Unauthorized/);
      expect(refused).not.toContain("hunter2");

      const sink = await cluster.open([THINGS], { url: gate.as("shop:p%40ss%2Fword") });
      const lost = gate.loseReplies();
      await sink.write(mark(1), inserts([thing(1), dated(2)]));
      await sink.write(mark(2), inserts([thing(3)]));
      gate.mend();
      expect(lost.size).toBeGreaterThan(10);
      expect(await sink.query(plan())).toEqual([thing(1), dated(2), thing(3)]);
      await sink.close();
      expect(await (await cluster.open([THINGS])).lastBatches()).toEqual([mark(2)]);
    });

    test("a 401 is waited out while a node may be starting, and then is an error", async () => {
      await using cluster = namespaceIn(url);
      using gate = gateway(url);
      let nowMs = Date.now();
      const links = new Links();
      const sink = await cluster.open([THINGS], { url: gate.url, links, now: () => nowMs });
      const refused = async (batch) => {
        gate.pass = () => new Response("Unauthorized", { status: 401 });
        const outcome = failure(sink.write(mark(batch), inserts([thing(batch)])));
        await eventually(() => links.outages.length > 0);
        return { outcome };
      };
      const first = await refused(1);
      gate.mend();
      expect(await first.outcome).toBeUndefined();
      nowMs += 61_000;
      const second = await refused(2);
      nowMs += 61_000;
      const told = /^ServerError: Elasticsearch at .*FRESHET_SINK_URL.* user and password/;
      expect(await second.outcome).toMatch(told);
      expect(await failure(sink.count(plan()))).toMatch(told);
    });

    test("a cluster out of shards is waited for, and an index that does not answer gives no partial answer", async () => {
      await using cluster = namespaceIn(url);
      const outages = [];
      const links = new Links({ error: (message) => outages.push(message), info() {} });
      const sink = await cluster.open([THINGS], { links });
      await sink.write(mark(1), inserts([thing(1)]));
      const allow = (shards) =>
        cluster.call("PUT", "_cluster/settings", { persistent: { "cluster.max_shards_per_node": shards } });
      await allow(1);
      const written = sink.write(mark(2), inserts([dated(2)]));
      await Promise.race([written, eventually(() => outages.length > 0)]).finally(() => allow(null));
      expect(outages[0]).toMatch(/is full: .*shards/s);
      await written;

      const index = `${cluster.namespace}.things.g1.other`;
      await cluster.call("POST", `${index}/_close`);
      expect(await failure(sink.count(plan()))).toMatch(/^Unavailable: .*closed/);
      await cluster.call("POST", `${index}/_open`);
      expect(await sink.count(plan())).toBe(2);
    });

    const damages = {
      "things.g1.other is lost": () => {},
      "things.g1.other is older": (cluster, index) => cluster.copy(`${cluster.namespace}.copy`, index),
    };
    for (const [state, restore] of Object.entries(damages)) {
      test(`nothing is answered, written or started once ${state}, until the ledger is deleted`, async () => {
        await using cluster = namespaceIn(url);
        const [index, ledger] = ["things.g1.other", "_ledger.g1"].map((end) => `${cluster.namespace}.${end}`);
        const sink = await cluster.open([THINGS]);
        await sink.write(mark(1), inserts([thing(1), dated(2)]));
        await cluster.copy(index, `${cluster.namespace}.copy`);
        await sink.write(mark(2), inserts([thing(3)]));
        await cluster.call("DELETE", index);
        await restore(cluster, index);

        const told = new RegExp(
          `^ServerError: The index ${index} .* ${state.split(" ").at(-1)}.*delete the index ${ledger}`,
        );
        expect(await failure(sink.query(plan()))).toMatch(told);
        expect(await failure(cluster.open([THINGS]))).toMatch(told);
        expect(await failure(sink.write(mark(3), inserts([thing(4)])))).toMatch(told);
        expect(await failure(cluster.open([THINGS]))).toMatch(told);

        await cluster.call("DELETE", ledger);
        const fresh = await cluster.open([THINGS]);
        expect(await fresh.lastBatches()).toEqual([]);
        await fresh.write(mark(1), inserts([dated(5)]));
        expect(await fresh.query(plan())).toEqual([dated(5)]);
      });
    }

    test("a cluster that comes back empty is noticed by queries, writes and the health check", async () => {
      await using cluster = namespaceIn(url);
      const links = new Links();
      const sink = await cluster.open([THINGS], { links });
      await sink.write(mark(1), inserts([thing(1)]));
      await cluster.call("DELETE", (await cluster.indices()).join());
      expect(await failure(sink.count(plan()))).toMatch(/^ServerError: .* is lost/);
      expect(await failure(sink.write(mark(2), inserts([thing(2)])))).toMatch(/^ServerError: .* is lost/);
      expect((await links.health())[0].outage).not.toBeNull();
    });
  });
}
