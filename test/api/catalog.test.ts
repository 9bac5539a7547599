import { expect, test } from "bun:test";
import example from "../../examples/checks.ts";
import rides from "../../examples/rides.ts";
import { byName } from "../support/checks.ts";
import { runFreshet } from "../support/process.ts";
import { DAY, insert, line, order } from "../support/records.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";

const inputsOf = ({ edges }, id) =>
  edges.filter(({ to }) => to === id).map(({ from, kind }) => `${kind} ${from}`);
const explain = async (shop, query) => (await shop.post("/v1/explain", JSON.stringify(query))).json();

test("the catalog describes each table, routed ones too, and how they connect", async () => {
  await using shop = await openWarehouse();
  await shop.send("cdc", [
    insert("order_info", order(1)),
    insert("order_info", order(2, { create_time: "2099-01-01 00:00:00" })),
    insert("order_detail", line(1, 1)),
    insert("stores", { id: 1, city: "Xi'an" }),
  ]);
  await shop.put("/v1/routes/stores", { kind: "dimension" });
  await shop.send("cdc", [insert("stores", { id: 2, city: "Lhasa" })]);
  const { tables, lineage, bus_matrix } = await shop.get("/v1/catalog");
  const { dws_trade_order_line, dwd_trade_order, dwd_trade_refund, dim_routed_stores } = byName(tables);
  expect(dws_trade_order_line).toMatchObject({
    layer: "dws",
    domain: "trade",
    grain: "one row per order line whose order exists",
    key: ["line_id"],
    rows: 1,
    routed: false,
  });
  expect(dws_trade_order_line.columns).toContainEqual({
    name: "line_amount",
    type: "decimal",
    scale: 2,
    origins: ["cdc/order_detail", "cdc/order_info"],
  });
  expect(byName(dws_trade_order_line.columns).brand.origins).toContain("cdc/base_trademark");
  expect(dwd_trade_order).toMatchObject({
    rows: 2,
    newest: "2024-03-05T12:00:00+08:00",
    written_at: expect.any(String),
  });
  expect(dwd_trade_refund).toMatchObject({ rows: 0, newest: null, written_at: null });
  expect(dim_routed_stores).toMatchObject({ layer: "dim", routed: true, rows: 2 });

  const ids = lineage.nodes.map(({ id }) => id);
  expect(lineage.edges.filter(({ from, to }) => !ids.includes(from) || !ids.includes(to))).toEqual([]);
  expect(ids.filter((id) => !id.startsWith("source:") && inputsOf(lineage, id).length === 0)).toEqual([]);
  expect(inputsOf(lineage, "table:dws_trade_payment")).toEqual([
    "rows table:dwd_trade_payment",
    "join table:dwd_trade_order",
    "lookup table:dim_place_province",
    "lookup table:dim_place_region",
  ]);
  expect(inputsOf(lineage, "table:dim_routed_stores")).toEqual(["rows source_table:cdc/stores"]);
  expect(inputsOf(lineage, "report:top/categories")).toEqual(
    ["order_lines", "categories1", "categories2", "categories3"].map((cube) => `query cube:${cube}`),
  );
  expect(inputsOf(lineage, "report:funnel")).toHaveLength(4);
  expect(bus_matrix.facts).toContainEqual({
    table: "dwd_trade_refund",
    domain: "trade",
    dimensions: ["dim_product_sku", "dim_user_user"],
  });
});

test("tables that ignore the naming convention are placed by what they are", async () => {
  await using erp = await openWarehouse({}, example);
  const { tables, bus_matrix } = await erp.get("/v1/catalog");
  expect(tables.map(({ layer, domain, name }) => `${layer} ${domain} ${name}`)).toEqual([
    "dim erp customers",
    "dwd erp invoices",
    "dwd erp items",
  ]);
  expect(bus_matrix.facts.map(({ dimensions }) => dimensions)).toEqual([["customers"], []]);
});

test("stages fuse until the key changes", async () => {
  await using taxis = await openWarehouse({}, rides);
  const { stages } = await taxis.get("/v1/explain");
  expect(stages.map(({ key, inputs, steps }) => [key, inputs, steps])).toEqual([
    [null, ["app"], ["split off dropoff"]],
    [
      ["ride_id"],
      ["stage 1 step 1", "stage 3 step 1"],
      [
        "keep the first by time",
        "join stage 3 step 1 on ride_id, for amount",
        "look up driver_id in dim_fleet_driver, for city",
        "store dws_travel_paid_ride",
      ],
    ],
    [["ride_id"], ["db/fares"], ["reconcile changes into the rows that exist"]],
    [["id"], ["db/drivers"], ["reconcile changes into versions"]],
  ]);
});

test("a query or a report is explained as plans and SQL, and a bad one is refused as when asked", async () => {
  await using shop = await openWarehouse();
  await shop.send("cdc", [
    insert("order_info", order(1)),
    insert("order_detail", line(1, 1, { sku_id: 42 })),
  ]);
  const { sink, merged, queries } = await explain(shop, {
    measures: ["orders.amount"],
    timeDimensions: [{ dimension: "orders.time", granularity: "hour", dateRange: [DAY, DAY] }],
    filters: [
      { member: "orders.region", operator: "equals", values: ["'; --"] },
      { member: "orders.amount", operator: "gt", values: [9.5] },
    ],
    limit: 5,
  });
  expect([sink, merged, queries.length]).toEqual(["duckdb", false, 1]);
  expect(queries[0].plan).toEqual([
    "read dws_trade_order",
    `where time >= "2024-03-05T00:00:00+08:00" and time < "2024-03-06T00:00:00+08:00" and region in ("'; --")`,
    "group by hour of time in Asia/Shanghai as orders.time.hour",
    "compute sum(order_amount) as orders.amount",
    "having orders.amount > 9.5",
    "order by orders.time.hour",
    "limit 5",
  ]);
  expect(queries[0].statement).toContain('sum("order_amount")');
  expect(queries[0].parameters).toContain("'; --");
  const across = await explain(shop, { measures: ["orders.count", "payments.count"] });
  expect([across.merged, across.queries.length]).toEqual([true, 2]);

  const report = await shop.get(`/v1/explain/bi/top/skus?date=${DAY}`);
  expect(report.queries.map(({ table }) => table)).toEqual(["dws_trade_order_line", "dim_product_sku"]);
  expect(report.queries[1].plan[1]).toContain('id in ("42")');

  expect((await explain(shop, { measures: ["orders.amont"] })).error.code).toBe("unknown_member");
  await expect(shop.get("/v1/explain/bi/top/sku")).rejects.toThrow("404 There is no report top/sku");
  await expect(shop.get("/v1/explain/bi/overview?date=soon")).rejects.toThrow("400");
});

test("the commands print a plan, and exit with 1 for a failing check", async () => {
  using folder = scratchFolder();
  const settings = { FRESHET_DATA_DIR: folder.path, FRESHET_MODEL: "examples/checks.ts" };
  {
    await using erp = await openWarehouse({ FRESHET_DATA_DIR: folder.path }, example);
    await erp.send("erp", [insert("item", { id: 1, invoice_id: "a\u001b[2J" })]);
  }
  const checked = await runFreshet(["check"], settings).exited;
  expect(checked.code).toBe(1);
  expect(checked.stdout).toMatch(/^failing +items_have_invoices\n.*\n +Such as a \[2J \(1\)\npending/);
  const explained = await runFreshet(["explain", '{"measures": ["invoices.total"]}'], settings).exited;
  expect(explained.stdout).toMatch(/^Plan\n {2}read invoices\n.*On duckdb\n {2}SELECT /s);
}, 60_000);
