import { afterAll, describe, expect, test } from "bun:test";
import { DAY, insert, line, ms, order, page } from "../support/records.ts";
import { openWarehouse } from "../support/warehouse.ts";

const shop = await openWarehouse();
afterAll(() => shop[Symbol.asyncDispose]());

const SALES = [
  [9, "2023-12-31 23:59:59", "Green Tea", 0.1, 7],
  [11, "2024-01-01 00:00:00", "=1+1", 0.2, 7],
  [100, "2024-03-05 12:34:56", "it's 100%_", -5, null],
  [101, "2024-03-05 23:59:59", null, 90_000_000_000_000, 8],
  [102, "2024-04-01 00:00:00", 'a "b",\nc', 90_000_000_000_000, 8],
];
await shop.send(
  "cdc",
  SALES.flatMap(([id, create_time, sku_name, split_total_amount, user_id]) => [
    insert("order_info", order(id, { create_time, user_id })),
    insert("order_detail", line(id, id, { sku_name, split_total_amount })),
  ]),
);

const post = (query, suffix = "") =>
  shop.post(`/v1/query${suffix}`, typeof query === "string" ? query : JSON.stringify(query));
const filter = (member, operator, ...values) => ({ member: `order_lines.${member}`, operator, values });
const idsWhere = async (...filters) =>
  (await shop.rows("order_lines", [], ["line_id"], { filters })).map(Number);

describe("filters", () => {
  test.each([
    [filter("user_id", "equals", 7), [9, 11]],
    [filter("user_id", "equals", "8", null), [100, 101, 102]],
    [filter("user_id", "notEquals", "7"), [100, 101, 102]],
    [filter("user_id", "notSet"), [100]],
    [filter("line_id", "gt", "9"), [11, 100, 101, 102]],
    [filter("line_id", "equals", ...Array(50).keys()), [9, 11]],
    [filter("sku_name", "contains", "TEA", "%_"), [9, 100]],
    [filter("sku_name", "notContains", "t"), [11, 101, 102]],
    [filter("sku_name", "startsWith", "it's"), [100]],
    [filter("sku_name", "endsWith", "'; DROP TABLE x; --"), []],
    [filter("amount", "lte", "0.2"), [9, 11, 100]],
    [filter("amount", "lt", 0.105), [9, 100]],
    [filter("time", "inDateRange", "2024-01-01", DAY), [11, 100, 101]],
    [filter("time", "notInDateRange", "2024-01-01", DAY), [9, 102]],
    [filter("time", "inDateRange", "2023-12-31T16:00:00Z", "2024-03-05T12:34:56"), [11, 100]],
    [filter("time", "beforeDate", "2024-01-01"), [9]],
    [filter("time", "afterDate", DAY), [102]],
    [filter("time", "lte", DAY), [9, 11, 100, 101]],
    [
      {
        or: [
          filter("line_id", "equals", 9),
          { and: [filter("user_id", "equals", 8), filter("sku_name", "set")] },
        ],
      },
      [9, 102],
    ],
    [
      {
        member: "order_lines.order_id",
        operator: "inQuery",
        query: { dimensions: ["orders.order_id"], limit: 2 },
      },
      [9, 11],
    ],
  ])("%j", async (given, ids) => {
    expect(await idsWhere(given)).toEqual(ids);
  });

  test("words name days in the warehouse's zone", async () => {
    const now = Date.now();
    await shop.send(
      "applog",
      [0, 1, 30].map((days) => ({ ...page("d"), ts: now - days * 86_400_000 })),
    );
    const count = async (dateRange) =>
      (
        await shop.rows("page_views", ["count"], [], {
          timeDimensions: [{ dimension: "page_views.time", dateRange }],
        })
      )[0][0];
    expect([
      await count("today"),
      await count("Yesterday"),
      await count("last 30 days"),
      await count("next year"),
    ]).toEqual([1, 1, 2, 0]);
  });
});

describe("time grains", () => {
  test.each([
    ["minute", "2024-03-05T12:34:00"],
    ["hour", "2024-03-05T12:00:00"],
    ["day", "2024-03-05T00:00:00"],
    ["week", "2024-03-04T00:00:00"],
    ["month", "2024-03-01T00:00:00"],
    ["quarter", "2024-01-01T00:00:00"],
    ["year", "2024-01-01T00:00:00"],
  ])("%s", async (granularity, start) => {
    const timeDimensions = [{ dimension: "order_lines.time", granularity }];
    const rows = await shop.query({ timeDimensions, filters: [filter("line_id", "equals", 100)] });
    expect(rows).toEqual([{ [`order_lines.time.${granularity}`]: `${start}+08:00` }]);
  });

  test("days and hours follow daylight saving", async () => {
    await using abroad = await openWarehouse({ FRESHET_TIMEZONE: "America/New_York" });
    const times = [
      "2024-11-03T05:30:00Z",
      "2024-11-03T06:30:00Z",
      "2024-11-04T04:59:59Z",
      "2024-11-04T05:00:00Z",
    ];
    await abroad.send(
      "applog",
      times.map((time) => ({ ...page("d"), ts: Date.parse(time) })),
    );
    expect(await abroad.rows("page_views", ["count"], ["time.day"])).toEqual([
      ["2024-11-03T00:00:00-04:00", 3],
      ["2024-11-04T00:00:00-05:00", 1],
    ]);
    const hours = await abroad.bi("hourly?date=2024-11-03");
    expect(hours).toHaveLength(25);
    expect(hours.slice(1, 3).map(({ hour, visitors }) => [hour, visitors])).toEqual([
      ["2024-11-03T01:00:00-04:00", 1],
      ["2024-11-03T01:00:00-05:00", 0],
    ]);
  });
});

describe("answers", () => {
  test("sums are exact past what a double holds, and an empty sum is 0", async () => {
    expect(await (await post({ measures: ["order_lines.amount"] })).text()).toContain(":179999999999995.30}");
    expect(
      await shop.rows("order_lines", ["amount"], [], { filters: [filter("user_id", "equals", 7)] }),
    ).toEqual([[0.3]]);
    expect(await shop.rows("refunds", ["amount", "count"])).toEqual([[0, 0]]);
  });

  test("pages of detail rows follow on, with nulls last and a total", async () => {
    const query = {
      dimensions: ["order_lines.line_id"],
      ungrouped: true,
      order: [["order_lines.user_id", "desc"]],
      limit: 3,
      total: true,
    };
    const pages = [
      await (await post(query)).json(),
      await (await post({ query: { ...query, offset: 3 } })).json(),
    ];
    expect(pages.flatMap(({ data }) => data.map(Object.values)).flat()).toEqual([
      "101",
      "102",
      "9",
      "11",
      "100",
    ]);
    expect(pages[1].meta.total).toBe(5);
  });

  test("CSV opens in a spreadsheet as text and numbers, never formulas", async () => {
    const query = {
      dimensions: ["order_lines.sku_name"],
      measures: ["order_lines.amount"],
      order: { "order_lines.amount": "asc" },
      limit: 4,
    };
    const response = await post(query, "?format=csv");
    expect(response.headers.get("Freshet-Lag-Seconds")).toBe("0");
    expect(
      Buffer.from(await response.arrayBuffer())
        .toString()
        .split("\r\n"),
    ).toEqual([
      "\ufefforder_lines.sku_name,order_lines.amount",
      "it's 100%_,-5.00",
      "Green Tea,0.10",
      "'=1+1,0.20",
      '"a ""b"",\nc",90000000000000.00',
      "",
    ]);
    expect(await (await post({ measures: ["orders.count"] }, "?format=ndjson")).text()).toBe(
      '{"orders.count":5}\n',
    );
  });

  test("a warning names each table that the members need and that never came", async () => {
    const warnings = async (dimensions) =>
      (await (await post({ measures: ["order_lines.count"], dimensions })).json()).meta.warnings;
    expect(await warnings([])).toEqual([]);
    expect((await warnings(["order_lines.brand"])).map((warning) => warning.split(" ")[0])).toEqual([
      "sku_info",
      "base_trademark",
    ]);
  });

  test("every member that /v1/meta lists can be asked for", async () => {
    const { cubes } = await shop.get("/v1/meta");
    expect(cubes.length).toBeGreaterThan(15);
    for (const { measures, dimensions } of cubes) {
      const response = await post({
        measures: measures.map(({ name }) => name),
        dimensions: dimensions.map(({ name }) => name),
      });
      expect(response.status).toBe(200);
    }
  });

  test("an answer past the size limit fails, and is never cut in silence", async () => {
    await using busy = await openWarehouse();
    const displays = Array(1000).fill({ item: "1" });
    await busy.send(
      "applog",
      Array.from({ length: 501 }, (_, at) => ({ ...page("d"), displays, ts: ms(`${DAY} 00:00:00`) + at })),
    );
    const query = { dimensions: ["displays.item"], ungrouped: true };
    await expect(busy.query(query)).rejects.toThrow("400 The answer has more than 500000 rows");
    expect(await busy.query({ ...query, offset: 500_000 })).toHaveLength(1000);
  });
});

describe("mistakes get a 400 that says how to mend them", () => {
  const count = { measures: ["orders.count"] };
  const nested = (depth) => (depth === 0 ? filter("line_id", "set") : { and: [nested(depth - 1)] });
  test.each([
    [{ measures: ["order_lines.amout"] }, "Did you mean order_lines.amount?"],
    [{ measures: ["order_line.quantity"] }, "Did you mean order_lines.quantity?"],
    [{ measures: ["orders.constructor"] }, "There is no member orders.constructor"],
    [{ measure: ["orders.count"] }, "Did you mean measures?"],
    [{ measures: ["orders.province"] }, "put it in dimensions"],
    [{ ...count, dimensions: ["refunds.reason"] }, "ask each cube on its own"],
    [{ ...count, order: { "orders.province": "asc" } }, "add it to dimensions"],
    [{ ...count, limit: -1 }, "Cannot read limit"],
    [{ ...count, timezone: "Mars/Olympus" }, "There is no time zone"],
    [
      { ...count, timeDimensions: [{ dimension: "orders.time", granularity: "hours" }] },
      "Did you mean hour?",
    ],
    [
      { ...count, timeDimensions: [{ dimension: "orders.time", dateRange: ["2024-02-30", DAY] }] },
      '"2024-02-30" is not like',
    ],
    [
      { ...count, filters: [{ member: "orders.user_id", operator: "equal", values: [] }] },
      "Did you mean equals?",
    ],
    [
      { ...count, filters: [{ member: "orders.amount", operator: "gt", values: ["much"] }] },
      '"much" is not a number',
    ],
    [{ ...count, filters: [nested(40)] }, "at most 64 levels"],
    [{}, "needs a measure or a dimension"],
    ["{", "must be a query in JSON"],
  ])("%#: %s", async (query, advice) => {
    const response = await post(query);
    expect([response.status, (await response.json()).error.message]).toEqual([
      400,
      expect.stringContaining(advice),
    ]);
  });

  test.each([
    ["overview?dat=2024-03-05", "400 Cannot read the parameters: dat is unknown. Did you mean date?"],
    ["overview?date=03/05/2024", "date must be a date such as"],
    ["overview?from=2024-03-06&to=2024-03-05", "is after to"],
    ["hourly?from=1900-01-01", "400 Cannot list more than"],
    ["top/skus?by=amont", "Did you mean amount?"],
    ["top/sku", "404 There is no report top/sku. Did you mean top/skus?"],
  ])("%s", async (path, advice) => {
    await expect(shop.bi(path)).rejects.toThrow(advice);
  });
});
