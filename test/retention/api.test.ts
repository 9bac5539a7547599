import { afterEach, expect, setSystemTime, test } from "bun:test";
import { join } from "node:path";
import {
  bridge,
  changeSource,
  cube,
  id,
  model,
  references,
  runningTotal,
  table,
  time,
} from "../../modules/model/mod.ts";
import { DAY, insert, line, ms, NOON, order } from "../support/records.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";

afterEach(() => setSystemTime());

const SHORT = { FRESHET_MODEL: join(import.meta.dirname, "short-shop.ts") };

const SALES = [
  insert("order_info", order(1, { create_time: "2024-03-04 23:59:59" })),
  insert("order_detail", line(1, 1, { create_time: "2024-03-05 00:00:01" })),
  insert("order_info", order(2, { create_time: "2024-03-09 09:00:00", user_id: 2 })),
  insert("order_detail", line(2, 2, { create_time: "2024-03-09 09:00:00" })),
];

test("a retention is added with no rebuild, holds in every answer, and is undone by a rebuild", async () => {
  setSystemTime(ms("2024-03-09 12:00:00"));
  using folder = scratchFolder();
  const open = (settings) => openWarehouse({ FRESHET_DATA_DIR: folder.path, ...settings });
  const ordersIn = async (api) =>
    (await api.get("/v1/catalog")).tables.find(({ name }) => name === "dws_trade_order");
  {
    await using api = await open();
    await api.send("cdc", SALES);
  }
  {
    await using api = await open(SHORT);
    expect(await api.rows("orders", ["count"])).toEqual([[1]]);
    expect(await ordersIn(api)).toMatchObject({ rows: 1, retained_since: "2024-03-05T00:00:00+08:00" });

    const buyers = {
      member: "order_lines.user_id",
      operator: "inQuery",
      query: { dimensions: ["orders.user_id"] },
    };
    expect(await api.rows("order_lines", ["count"])).toEqual([[2]]);
    expect(await api.rows("order_lines", ["count"], [], { filters: [buyers] })).toEqual([[1]]);

    const orphans = async () =>
      (await (await api.post("/v1/checks")).json()).checks.find(({ name }) => name === "lines_have_orders")
        .offending;
    expect(await orphans()).toBe(0);
    await api.send("cdc", [insert("order_detail", line(3, 3, { create_time: "2024-03-09 10:00:00" }))]);
    expect(await orphans()).toBe(1);
  }
  await using api = await open();
  expect(await ordersIn(api)).toMatchObject({ rows: 1, retained_since: "2024-03-05T00:00:00+08:00" });
  await api.post("/v1/rebuild");
  await api.freshet.warehouse.parts.succession.ended;
  expect(await ordersIn(api)).toMatchObject({ rows: 2, retained_since: null });
});

test("verdicts, SQL and exports lose a row at midnight, before it is freed", async () => {
  setSystemTime(ms("2024-03-09 12:00:00"));
  await using api = await openWarehouse(SHORT);
  await api.send("cdc", [insert("order_refund_info", { id: 1, user_id: 1, order_id: 1, create_time: NOON })]);
  const refunds = async () => (await api.get(`/v1/risk/users/1?date=${DAY}`)).evidence[0].count;
  const selected = async () =>
    (await (await api.post("/v1/sql", '{"sql": "FROM dwd_trade_refund"}')).json()).data.length;
  const exported = async () =>
    Number(
      Object.values(
        await (await api.post("/v1/query?format=ndjson", '{"measures": ["refunds.count"]}')).json(),
      ),
    );
  expect([await refunds(), await selected(), await exported()]).toEqual([1, 1, 1]);
  setSystemTime(ms("2024-03-10 00:00:00"));
  expect([await refunds(), await selected(), await exported()]).toEqual([0, 0, 0]);
});

test("a retention that could not hold is refused", () => {
  const rows = changeSource("db").table("rows", { key: "id", columns: { id: id(), tag: id(), at: time() } });
  const stored = (name, from = rows, time = "at") => table(name, { grain: name, time, from });
  const [facts, untimed] = [stored("facts"), stored("untimed", rows, null)];
  const refusal = (options, retentionDays = { facts: 7 }) =>
    expect(() => model({ tables: [facts], retentionDays, ...options }));
  const tags = { tag_name: bridge(facts, { on: "id", by: "id", take: "tag" }) };

  refusal({}, { fact: 7 }).toThrow("Cannot give fact a retention: the stored tables are facts");
  for (const days of [-1, 1.5, "7", 1e9]) refusal({}, { facts: days }).toThrow("days must be a whole number");
  refusal({ tables: [untimed] }, { untimed: 7 }).toThrow("it has no time");
  refusal({ tables: [stored("facts", rows.history())] }).toThrow("its rows are versions");
  refusal({
    tables: [facts, stored("wide", rows.lookup(facts, { on: "tag", take: { other: "tag" } }))],
  }).toThrow("a dimension of wide");
  refusal({ cubes: [cube("c", untimed, { dimensions: [], bridges: tags })] }).toThrow(
    "a bridge of the cube c",
  );
  refusal({
    cubes: [cube("c", facts, { dimensions: [], measures: { so_far: runningTotal("count") } })],
  }).toThrow("c.so_far sums all");
  refusal({ checks: [references("tagged", untimed, { on: "tag", to: facts })] }).toThrow(
    "untimed needs a time",
  );
});
