import { afterAll, describe, expect, test } from "bun:test";
import { extend, integer, report } from "../../modules/model/mod.ts";
import { Across } from "../../modules/runtime/mod.ts";
import { insert } from "../support/records.ts";
import { openWarehouse } from "../support/warehouse.ts";
import { bookshop } from "./bookshop.ts";

const counts = report("counts", {
  description: "",
  columns: { "sales.count": integer(), "stock.count": integer() },
  run: ({ ask }) => ask({ measures: ["sales.count", "stock.count"] }),
});
const shop = await openWarehouse({}, extend(bookshop, { reports: [counts] }));
afterAll(() => shop[Symbol.asyncDispose]());

const SALES = [
  ["2023-11-15 10:00", "a", 1, 8],
  ["2024-01-31 23:30", "a", 1, 1],
  ["2024-02-01 00:30", "b", 1, 2],
  ["2024-02-29 09:00", "a", 2, 4],
];
await shop.send(
  "db",
  SALES.map(([at, shop, buyer, amount], id) => insert("sales", { id, at, shop, buyer, amount })),
);

const by = (granularity, dateRange) => ({
  timeDimensions: [{ dimension: "sales.time", granularity, dateRange }],
});
const periods = async (measures, ...time) =>
  (await shop.rows("sales", measures, [], by(...time))).map((row) => row.join(" ").replace(/:00\+05:00/, ""));

describe("periods", () => {
  test("with no range run as far as the data, and each month is set against the one before", async () => {
    expect(await periods(["amount", "amount.previous", "to_date"], "month")).toEqual([
      "2023-11-01T00:00 8 0 8",
      "2023-12-01T00:00 0 8 8",
      "2024-01-01T00:00 1 0 9",
      "2024-02-01T00:00 6 1 15",
    ]);
  });

  test("may be hours, weeks or quarters", async () => {
    expect(
      await periods(["to_date", "amount.change"], "hour", ["2024-01-31 23:00", "2024-02-01 01:59"]),
    ).toEqual(["2024-01-31T23:00 9 ", "2024-02-01T00:00 11 1", "2024-02-01T01:00 11 -1"]);
    expect(await periods(["to_date"], "week", ["2024-01-24", "2024-01-31"])).toEqual([
      "2024-01-22T00:00 8",
      "2024-01-29T00:00 9",
    ]);
    expect(await periods(["amount.previous"], "quarter")).toEqual(["2024-01-01T00:00 8"]);
  });

  test("that end on a day which the month before lacks are set against all of that month", async () => {
    const until = (day) => periods(["amount.previous"], "month", ["2024-03-01", `2024-03-${day}`]);
    expect((await Promise.all([28, 29, 30, 31].map(until))).flat()).toEqual(
      [2, 6, 6, 6].map((amount) => `2024-03-01T00:00 ${amount}`),
    );
  });

  test("that have not begun are left out", async () => {
    const years = await periods(["to_date"], "year", ["2024-01-01", "2999-12-31"]);
    expect(years).toHaveLength(Temporal.Now.plainDateISO("Asia/Karachi").year - 2023);
  });

  test("with no grain are the range, even one given as a filter, and whole months go back by months", async () => {
    const within = (...values) => ({ filters: [{ member: "sales.time", operator: "inDateRange", values }] });
    const earlier = async (...range) =>
      (await shop.rows("sales", ["amount.previous"], [], within(...range)))[0][0];
    expect(await earlier("2024-03-01", "2024-03-31")).toBe(6);
    expect(await earlier("2024-03-02", "2024-04-01")).toBe(7);
    expect(await earlier("2024-02-01 00:00", "2024-02-01 00:44")).toBe(1);
  });
});

test("a sink pages and sorts whatever no ratio decides", async () => {
  const query = { measures: ["sales.amount", "sales.per_buyer"], dimensions: ["sales.shop"], limit: 1 };
  const plan = (rest) => new Across(shop.freshet.warehouse).plan({ ...query, ...rest });
  expect(plan()).toMatchObject({ plans: [{ limit: 1 }], rowwise: expect.any(Function) });
  expect(plan({ order: { "sales.per_buyer": "asc" } })).toMatchObject({
    plans: [{ limit: null }],
    rowwise: null,
  });
  expect((await shop.query(query)).map(Object.values)).toEqual([["a", 13, 6.5]]);
});

test("detail rows have their own ratios", async () => {
  const rest = { ungrouped: true, order: { "sales.per_buyer": "desc" }, limit: 3 };
  expect(await shop.rows("sales", ["per_buyer"], ["shop"], rest)).toEqual([
    ["a", 8],
    ["a", 4],
    ["b", 2],
  ]);
});

test("a report tells namesakes of two cubes apart", async () => {
  expect(await shop.bi("counts")).toEqual([{ "sales.count": 4, "stock.count": 0 }]);
});

test("/v1/meta lists the commerce model's hierarchies", async () => {
  await using gmall = await openWarehouse();
  const { hierarchies } = (await gmall.get("/v1/meta")).cubes.find(({ name }) => name === "order_lines");
  expect(hierarchies).toContainEqual({
    name: "order_lines.place",
    levels: ["order_lines.region", "order_lines.province"],
  });
});

const set = (member) => ({ member: `sales.${member}`, operator: "set" });
test.each([
  ["The two cubes share shop, book", { measures: ["sales.count", "summary.count"], ...by("day") }],
  ["give it a dateRange or a granularity", { measures: ["sales.count.previous"] }],
  [
    "filter its time by one range",
    { measures: ["sales.to_date"], filters: [{ or: [set("time"), set("shop")] }] },
  ],
  ["show its time by one granularity", { measures: ["sales.to_date"], dimensions: ["sales.time"] }],
  ["Did you mean sales.count.previous?", { measures: ["sales.count.previos"] }],
  ["its table keeps no history", { measures: ["sales.count"], asOf: "2024-01-01" }],
  ['Cannot filter asOf: "soon" is not like', { measures: ["stock.count"], asOf: "soon" }],
  ["leave out ungrouped", { measures: ["sales.count", "stock.count"], ungrouped: true }],
  ["by two bridged dimensions at once", { dimensions: ["sales.author", "sales.payee"] }],
  [
    "a bridged dimension and another within one or",
    { measures: ["sales.count"], filters: [{ or: [set("author"), set("shop")] }] },
  ],
  [
    "only the plain members of one cube",
    {
      measures: ["sales.count"],
      filters: [{ member: "sales.shop", operator: "inQuery", query: { dimensions: ["sales.author"] } }],
    },
  ],
  ["put together before its limit applies", { measures: ["sales.to_date"], ...by("second"), limit: 1 }],
])("a query is refused: %s", async (advice, query) => {
  await expect(shop.query(query)).rejects.toThrow(advice);
});
