import { expect, spyOn, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { inspectedOf } from "../../api/wiring/checks.ts";
import example from "../../examples/checks.ts";
import { simulateShop } from "../../modules/commerce/mod.ts";
import { agree, filled, model, references, timely, totalOf } from "../../modules/model/mod.ts";
import { Inspection, Inspector } from "../../modules/quality/mod.ts";
import { byName, checkNow, findsEveryFault } from "../support/checks.ts";
import { ROOT } from "../support/process.ts";
import { insert, remove, update } from "../support/records.ts";
import { openWarehouse } from "../support/warehouse.ts";

const { customers, invoices, items } = byName(example.tables);
const START_MS = Date.parse("2024-03-05T12:00:00Z");
const NOW = "2024-03-05 12:00:00";
const invoice = (id, rest) => ({ id, customer_id: 1, total: 10, issued: NOW, ...rest });
const item = (id, invoice_id, rest) => ({ id, invoice_id, price: 10, added: NOW, ...rest });

/** One check on a real warehouse, under a clock that the test moves. */
function watch(erp, check) {
  const real = inspectedOf({
    warehouse: erp.freshet.warehouse,
    extensions: [{ arrears: () => watched.arrears }],
  });
  const counted = (method) => async (asked, signal) => {
    watched.queries++;
    if (watched.outage) throw watched.outage;
    await Bun.sleep(watched.delayMs);
    const rows = await real.sink()[method](asked, signal);
    watched.rows += rows.length;
    return rows;
  };
  const inspected = {
    ...real,
    now: () => START_MS + 1000 * watched.seconds,
    sink: () => ({ query: counted("query"), unmatched: counted("unmatched") }),
  };
  const inspection = new Inspection(
    byName(example.checks)[check] ?? check,
    inspected,
    new AbortController().signal,
  );
  real.runner().onDelivered((tables) => inspection.note(tables));
  const watched = {
    inspected,
    inspection,
    seconds: 0,
    queries: 0,
    rows: 0,
    delayMs: 0,
    arrears: [],
    outage: null,
    async at(seconds) {
      watched.seconds = seconds;
      while (inspection.pace()) await inspection.turn();
      return inspection.result;
    },
  };
  return watched;
}

test("every fault is found, whatever its page or day, and nothing else", async () => {
  const { explained } = await findsEveryFault({});
  expect(explained.queries[0].parameters).toEqual(["PT"]);
}, 60_000);

test("an orphan is a suspect until its grace is over, and ages with no query", async () => {
  await using erp = await openWarehouse({}, example);
  const check = watch(erp, "items_have_invoices");
  expect(await check.at(0)).toMatchObject({ state: "pending", message: "items has had no rows yet" });
  expect(check.queries).toBe(0);

  await erp.send("erp", [insert("item", item(1, 1))]);
  expect(await check.at(0)).toMatchObject({ state: "suspect", examples: [{ key: "1", rows: 1 }] });
  // Some row is always in flight, but never the same one.
  await erp.send("erp", [insert("invoice", invoice(1)), insert("item", item(2, 2))]);
  expect(await check.at(100)).toMatchObject({ state: "suspect", examples: [{ key: "2" }] });
  await erp.send("erp", [insert("item", item(3, 3))]);
  expect(await check.at(159)).toMatchObject({ state: "suspect", offending: 2 });
  const { queries } = check;
  expect(await check.at(160)).toMatchObject({ state: "failing", offending: 1, examples: [{ key: "2" }] });
  expect(check.queries).toBe(queries);

  await erp.send("erp", [insert("invoice", invoice(2)), remove("item", item(3, 3))]);
  expect(await check.at(161)).toMatchObject({ state: "passing", offending: 0, examples: [] });
  await erp.send("erp", [remove("invoice", invoice(1))]);
  expect(await check.at(162)).toMatchObject({ state: "suspect", examples: [{ key: "1" }] });
});

test("grace does not run while a collector owes rows, nor on rows that have changed unexamined", async () => {
  await using erp = await openWarehouse({}, example);
  const check = watch(erp, "items_have_invoices");
  await erp.send("erp", [insert("item", item(1, 1))]);
  await check.at(0);
  check.arrears = [{ origin: "erp/invoice", lagMs: 500_000 }];
  expect((await check.at(500)).state).toBe("suspect");
  check.arrears = [{ origin: "erp/other", lagMs: 500_000 }];
  expect((await check.at(500)).state).toBe("failing");

  const other = watch(erp, "items_have_invoices");
  await other.at(0);
  await erp.send("erp", [insert("invoice", invoice(1))]);
  other.seconds = 500;
  expect(other.inspection.result.state).toBe("suspect");
});

test("in a group, a row whose partner is still in another shard is no offender", async () => {
  await using erp = await openWarehouse({}, example);
  await erp.send("erp", [insert("item", item(1, 1)), insert("item", item(2, 2))]);
  const check = watch(erp, "items_have_invoices");
  const inGroup = {
    ...check.inspected,
    bulletin: () => ({ leads: true }),
    delivered: async () => check.queries > 0 && erp.send("erp", [insert("invoice", invoice(1))]),
  };
  const result = await Inspection.once(check.inspection.check, inGroup, new AbortController().signal);
  expect(result.examples).toEqual([{ key: "2", rows: 1 }]);
});

test("a gap between totals fails once it has stood still", async () => {
  await using erp = await openWarehouse({}, example);
  const check = watch(erp, "invoices_match_items");
  await erp.send("erp", [insert("invoice", invoice(1, { total: 30 })), insert("item", item(1, 1))]);
  await check.at(0);
  await erp.send("erp", [insert("item", item(2, 1))]);
  expect((await check.at(100)).state).toBe("suspect");
  expect(await check.at(160)).toMatchObject({
    state: "failing",
    examples: [{ key: "1", left: 30, right: 20 }],
  });
  await erp.send("erp", [update("invoice", invoice(1, { total: 20 }), { total: 30 })]);
  expect((await check.at(161)).state).toBe("passing");
});

test("a late dimension mends its check, and an outage neither silences nor ends it", async () => {
  await using erp = await openWarehouse({}, example);
  const check = watch(erp, "invoices_have_countries");
  await erp.send("erp", [insert("invoice", invoice(1))]);
  check.outage = new Error("The sink is down");
  await check.inspection.turn();
  expect(check.inspection.result).toMatchObject({
    state: "error",
    message: "It could not run: The sink is down",
  });
  check.outage = null;
  await check.at(0);
  await erp.send("erp", [insert("invoice", invoice(2))]);
  expect((await check.at(60)).state).toBe("failing");
  await erp.send("erp", [insert("customer", { id: 1, country: "PT" })]);
  check.outage = new Error("The sink is down");
  await check.inspection.turn();
  expect(check.inspection.result.state).toBe("failing");
  check.outage = null;
  expect((await check.at(61)).state).toBe("passing");
});

test("timeliness fails as time passes, and a row from the future does not hide that", async () => {
  await using erp = await openWarehouse({}, example);
  const check = watch(erp, "invoices_arrive");
  await erp.send("erp", [
    insert("invoice", invoice(1)),
    insert("invoice", invoice(2, { issued: "2099-01-01 00:00:00" })),
  ]);
  expect(await check.at(10)).toMatchObject({ kind: "timeliness", state: "passing", age_seconds: 10 });
  expect((await check.at(3601)).state).toBe("suspect");
  expect(await check.at(3660)).toMatchObject({ state: "failing", age_seconds: 3660 });
  expect(check.queries).toBe(1);
  await erp.send("erp", [insert("invoice", invoice(3, { issued: "2024-03-05 13:00:00" }))]);
  expect((await check.at(3700)).state).toBe("passing");
});

test("`days` lets an old offence go, and `where` leaves rows out", async () => {
  await using erp = await openWarehouse({}, example);
  const check = watch(
    erp,
    references("recent", items, { on: "invoice_id", to: invoices, days: 1, where: { price: [1000, 2000] } }),
  );
  await erp.send(
    "erp",
    [item(1, 1), item(2, 2, { added: "2024-03-03 23:59:59" }), item(3, 3, { price: 0 })].map((row) =>
      insert("item", row),
    ),
  );
  await check.at(0);
  expect(await check.at(86_400)).toMatchObject({ state: "failing", examples: [{ key: "1" }] });
  expect((await check.at(2 * 86_400)).state).toBe("passing");
});

test("a fresh fault is found with no sweep, however old its rows", async () => {
  await using erp = await openWarehouse({}, example);
  const checks = ["items_have_invoices", "invoices_have_countries", "invoices_match_items"].map((name) =>
    watch(erp, name),
  );
  const offendersAt = async (seconds) => {
    for (const check of checks) {
      check.seconds = seconds;
      while (["overdue", "prompt"].includes(check.inspection.pace())) await check.inspection.turn();
    }
    return checks.map(({ inspection }) => inspection.result.examples.map(({ key }) => key).sort());
  };
  const OLD = "2020-01-01 00:00:00";
  const [old, oldItem] = [(id) => invoice(id, { issued: OLD }), (id) => item(id, id, { added: OLD })];
  await erp.send("erp", [
    insert("customer", { id: 1, country: "PT" }),
    ...[1, 2].flatMap((id) => [insert("invoice", old(id)), insert("item", oldItem(id))]),
  ]);
  expect(await offendersAt(0)).toEqual([[], [], []]);

  await erp.send("erp", [insert("item", item(3, 3)), insert("item", item(4, 1, { price: 0 }))]);
  expect(await offendersAt(14)).toEqual([[], [], []]);
  expect(await offendersAt(15)).toEqual([["3"], [], ["3"]]);
  await erp.send("erp", [
    insert("invoice", invoice(3)),
    remove("invoice", old(1)),
    update("invoice", { ...old(2), total: 5, customer_id: 9 }, { total: 10, customer_id: 1 }),
  ]);
  expect(await offendersAt(30)).toEqual([["1"], ["9"], ["1", "2"]]);
});

test("the sink gives only suspects, a flood of rows is glanced at, and the offenders held are bounded", async () => {
  await using erp = await openWarehouse({}, example);
  const check = watch(erp, "items_have_invoices");
  const load = (table, header, from, count) => {
    const lines = Array.from({ length: count }, (_, at) => `${from + at},${from + at},${NOW}`);
    return erp.post(`/v1/ingest/erp/${table}?wait=true`, [header, ...lines].join("\n"));
  };
  await load("invoice", "id,customer_id,issued", 1, 12_000);
  await load("item", "id,invoice_id,added", 1, 1);
  expect((await check.at(0)).state).toBe("passing");

  await load("item", "id,invoice_id,added", 2, 12_000);
  check.seconds = 15;
  await check.inspection.turn();
  expect(check.inspection.result.examples).toEqual([{ key: "12001", rows: 1 }]);
  await check.at(15);
  expect(check.rows).toBeLessThan(10);

  await load("item", "id,invoice_id,added", 20_000, 10_001);
  expect(await check.at(30)).toMatchObject({
    offending: 10_000,
    message: expect.stringContaining("at least 10000 values"),
  });
}, 60_000);

test("a costly sweep is paid off before the next, holds no glance back, and ends when changes do", async () => {
  await using erp = await openWarehouse({}, example);
  const check = watch(erp, "items_have_invoices");
  const inspector = new Inspector([byName(example.checks).items_have_invoices], check.inspected);
  const queriesIn = async (ticks, ...records) => {
    if (records.length > 0) await erp.send("erp", records);
    check.queries = 0;
    for (let tick = 0; tick < ticks; tick++) await inspector.tick();
    return check.queries;
  };
  expect(await queriesIn(1, insert("invoice", invoice(1)), insert("item", item(1, 1)))).toBe(2);
  check.delayMs = 325;
  expect(await queriesIn(1, insert("invoice", invoice(2)))).toBe(2);
  check.delayMs = 0;
  expect(await queriesIn(25, insert("item", item(2, 7)))).toBe(0);
  check.seconds = 15;
  await queriesIn(1);
  expect(inspector.results[0].examples).toEqual([{ key: "7", rows: 1 }]);
  expect(await queriesIn(10_000)).toBe(2);
});

test("a large table gets no hurried first look, and its changes are still glanced at", async () => {
  await using erp = await openWarehouse({}, example);
  const check = watch(erp, "items_have_invoices");
  const rowsWritten = (table) => 1e7 + check.inspected.rowsWritten(table);
  const inspection = new Inspection(
    byName(example.checks).items_have_invoices,
    { ...check.inspected, rowsWritten },
    new AbortController().signal,
  );
  expect(inspection.pace()).toBe("routine");
  await erp.send("erp", [insert("item", item(1, 7))]);
  check.seconds = 15;
  expect(inspection.pace()).toBe("prompt");
});

test("a check with no time left still gets its first look, and a turn within 40 s of the last", async () => {
  await using erp = await openWarehouse({}, example);
  const check = watch(erp, "invoices_arrive");
  const inspector = new Inspector(example.checks, check.inspected);
  const statesAt = async (seconds, ...records) => {
    await erp.send("erp", records);
    check.seconds = seconds;
    await inspector.tick();
    return inspector.results.map(({ state }) => state).join(" ");
  };
  // Each query seems to take 4 s.
  using _clock = spyOn(performance, "now").mockImplementation(() => 4000 * check.queries);
  const whole = [
    insert("customer", { id: 1, country: "PT" }),
    insert("invoice", invoice(1)),
    insert("item", item(1, 1)),
  ];
  expect(await statesAt(0, ...whole)).toBe("passing passing passing passing");
  await statesAt(15, insert("invoice", invoice(2, { total: 0 })));
  expect(await statesAt(39, insert("item", item(2, 9)))).toBe("passing passing passing passing");
  expect(await statesAt(55, insert("item", item(3, 9)))).toBe("suspect passing suspect passing");
});

test("a running warehouse shows its checks in the status and the metrics", async () => {
  const checks = [references("orphans", items, { on: "invoice_id", to: invoices, graceSeconds: 0 })];
  await using erp = await openWarehouse({}, model({ checks }));
  await erp.send("erp", [insert("item", item(1, 1)), insert("item", item(2, 2))]);
  for (const extension of erp.freshet.extensions) await extension.start?.();
  while ((await erp.get("/v1/status")).checks[0].state !== "failing") await Bun.sleep(50);
  const metrics = (await (await erp.request("/metrics")).text()).split("\n");
  expect(metrics).toContain('freshet_check_failing{check="orphans"} 1');
  expect(metrics).toContain('freshet_check_offending_keys{check="orphans"} 2');
}, 60_000);

test("a simulated shop passes the commerce model's checks of its rows", async () => {
  await using shop = await openWarehouse();
  const records = simulateShop({
    seed: 3,
    startMs: START_MS,
    recordsPerDay: 4000,
    users: 300,
    devices: 400,
    late: 0,
    disorderMs: 0,
  })
    .take(12_000)
    .toArray();
  // A cut must not part an order from its lines.
  const whole = records.filter(({ sendAtMs }) => sendAtMs < records.at(-1).sendAtMs - 5000);
  for (const [source, own] of Map.groupBy(whole, ({ source }) => source))
    await shop.send(
      source,
      own.map(({ line }) => line),
    );
  const checks = Object.values(await checkNow(shop)).filter(({ kind }) => kind !== "timeliness");
  expect(checks.filter(({ state }) => state !== "passing")).toEqual([]);
  expect(checks.length).toBeGreaterThan(10);
}, 60_000);

test.each([
  [
    () => references("a", items, { on: "invoice", to: invoices }),
    'Cannot use the column "invoice" in a check of items',
  ],
  [() => references("a", items, { on: "price", to: invoices }), "price and id differ in type"],
  [() => filled("a", customers, { column: "country", days: 7 }), "customers has no time"],
  [() => totalOf(items, { by: "id", sum: "added" }), 'Cannot add up "added"'],
  [
    () => agree("a", totalOf(items, { by: "id" }), totalOf(items, { by: "id", sum: "price" })),
    "differ in scale",
  ],
  [() => timely("a", invoices, {}), "withinSeconds must be a whole number, got undefined"],
  [
    () => model({ checks: [1, 2].map((withinSeconds) => timely("a", items, { withinSeconds })) }),
    "two checks named a",
  ],
])("a check that cannot work is refused (%#)", (declare, message) => {
  expect(declare).toThrow(message);
});

test("the page's checks are those of the example", () => {
  const read = (path) => readFileSync(join(ROOT, path), "utf8").replaceAll(/\s/g, "");
  expect(read("examples/checks.ts")).toContain(read("docs/catalog.md").match(/```ts(.*?)```/)[1]);
});
