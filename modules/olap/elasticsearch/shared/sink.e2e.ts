import { describe, expect, test } from "bun:test";
import { FLAVORS, namespaceIn } from "../../../../test/e2e/support/elasticsearch.ts";
import { gateway } from "../../../../test/e2e/support/gateway.ts";
import { service } from "../../../../test/e2e/support/services.ts";
import { times } from "../../../../test/exactness/random.ts";
import { sharedContract } from "../../shared.contract.ts";
import { change, inserts, plan, THINGS, thing } from "../../things.contract.ts";

const at = (id, time) => thing(id, { time: Date.parse(time) });

const deleting = (end) => (cluster, write) =>
  write().then(() => cluster.call("DELETE", `${cluster.namespace}.${end}`));

const restoring =
  (...ends) =>
  async ({ namespace, call, copy }, write) => {
    const pairs = ends.map((end, at) => [`${namespace}.${end}`, `${namespace}.copy${at}`]);
    for (const [index, old] of pairs) await copy(index, old);
    await write();
    for (const [index, old] of pairs) await call("DELETE", index).then(() => copy(old, index));
  };

const LOSSES = {
  "an index": deleting("things.g1.other"),
  "the ledger": deleting("_ledger.g1"),
  "an index's latest batches": restoring("things.g1.other"),
  "the latest batches": restoring("things.g1.other", "_ledger.g1"),
};

for (const flavor of FLAVORS) {
  const { url } = await service(flavor);
  const start = async (cluster, shard, options) => {
    const sink = await cluster.open([THINGS], { isShared: true, ...options });
    return [await sink.writerFor(shard), sink];
  };
  const periodsIn = async (cluster) =>
    (await cluster.indices("things.*")).map((name) => name.split(".").at(-1));

  describe(flavor, () => {
    sharedContract(url, () => namespaceIn(url), LOSSES);

    test("a period's first rows decide for good where it is kept, whatever the clocks and settings", async () => {
      await using cluster = namespaceIn(url);
      const [early] = await start(cluster, 0, { now: () => Date.parse("2024-06-15") });
      const [late, sink] = await start(cluster, 1, { now: () => Date.parse("2030-01-01"), period: "day" });
      const years = times(300, (year) => at(100 + year, `${year < 90 ? 1900 + year : 1936 + year}-01-01`));
      const [soon, far] = [at(1, "2024-09-03"), at(2, "2030-01-01")];
      await early.write(1, inserts([soon, far, ...years]));
      const rows = [{ ...soon, number: 1 }, { ...far, number: 1 }, at(3, "2029-12-31")];
      await late.write(2, [...change(soon, rows[0]), ...change(far, rows[1]), ...inserts([rows[2]])]);
      expect(await periodsIn(cluster)).toEqual(["2024-09", "2029-12-31", "other"]);
      expect(await sink.query(plan())).toEqual([...rows, ...years]);
      expect(await cluster.call("GET", `${cluster.namespace}.things/_count`)).toMatchObject({ count: 303 });
    });

    test("of two processes that decide otherwise at once, one wins", async () => {
      await using cluster = namespaceIn(url);
      using gate = gateway(url);
      const [granting, sink] = await start(cluster, 0, {
        url: gate.url,
        now: () => Date.parse("2030-01-01"),
      });
      const [refusing] = await start(cluster, 1, { now: () => Date.parse("2024-06-15") });
      const row = at(1, "2030-01-01");
      gate.pass = async (request, send) => {
        if (request.includes("2030-01")) await refusing.write(1, inserts([row]));
        return send();
      };
      await granting.write(1, inserts([row]));
      gate.mend();
      expect(await sink.query(plan())).toEqual([row]);
      expect(await cluster.call("GET", `${cluster.namespace}.things/_count`)).toMatchObject({ count: 1 });
    });

    test("items of a bulk request that are refused are sent again, and only they", async () => {
      await using cluster = namespaceIn(url);
      using gate = gateway(url);
      const [writer, sink] = await start(cluster, 0, { url: gate.url });
      const sizes = [];
      gate.pass = async (request, send) => {
        const [path, ...lines] = request.trimEnd().split("\n");
        if (!path.includes("other/_bulk")) return send();
        sizes.push(lines.length / 2);
        const { items } = await (await send(`${lines.slice(-2).join("\n")}\n`)).json();
        const refused = { index: { status: 429, error: { type: "es_rejected_execution_exception" } } };
        return Response.json({ errors: true, items: [...times(sizes.at(-1) - 1, () => refused), ...items] });
      };
      const rows = times(3, (id) => thing(id));
      await writer.write(1, inserts(rows));
      expect([sizes, await sink.query(plan())]).toEqual([[3, 2, 1], rows]);
    });

    for (const step of ["2024-01/_bulk", "_refresh", "_search"]) {
      test(`an index may expire just before another process's ${step}`, async () => {
        await using cluster = namespaceIn(url);
        using gate = gateway(url);
        const [slow, slowSink] = await start(cluster, 0, { url: gate.url });
        const [, sink] = await start(cluster, 1);
        const expire = () => sink.expire(THINGS, Date.parse("2024-03-10"));
        gate.pass = (request, send) => (request.includes(step) ? expire().then(() => send()) : send());
        const kept = at(2, "2024-05-05");
        await slow.write(1, inserts([at(1, "2024-01-20"), kept]));
        expect(await slowSink.query(plan())).toEqual([kept]);
        await expire();
        expect(await periodsIn(cluster)).toEqual(["2024-05"]);
      });
    }
  });
}
