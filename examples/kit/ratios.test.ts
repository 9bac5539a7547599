import { afterAll, expect, test } from "bun:test";
import { testDriver } from "freshet/testing";
import model from "./ratios.ts";

const shop = await testDriver(model);
afterAll(() => shop[Symbol.asyncDispose]());
await shop.send(
  "web",
  ["ads", "ads", "ads", "mail"].map((channel, n) => ({ channel, at: `2024-03-05 1${n}:00` })),
);
await shop.insert("orders", [
  { id: 1, channel: "ads", total: 10, at: "2024-02-20 12:00" },
  { id: 2, channel: "ads", total: 10.01, at: "2024-03-05 12:00" },
  { id: 3, channel: "phone", total: 5, at: "2024-03-05 13:00" },
]);

test("cubes meet on a shared dimension, and a ratio is rounded once", async () => {
  const measures = ["visits.count", "orders.basket", "orders.conversion"];
  expect(
    await shop.values({ measures, dimensions: ["orders.channel"], order: { "orders.conversion": "desc" } }),
  ).toEqual([
    ["ads", 3, 10.01, 0.6667],
    ["mail", 1, null, 0],
    ["phone", 0, 5, null],
  ]);
});

test("March is set against February", async () => {
  const [february, march] = [
    ["2024-02-01", "2024-02-29"],
    ["2024-03-01", "2024-03-31"],
  ];
  const measures = ["orders.revenue", "orders.revenue.previous", "orders.revenue.change"];
  expect(
    await shop.values({ measures, timeDimensions: [{ dimension: "orders.time", dateRange: march }] }),
  ).toEqual([[15.01, 10, 0.501]]);

  const timeDimensions = [{ dimension: "orders.time", compareDateRange: [march, february] }];
  expect(await shop.values({ measures: ["orders.count"], timeDimensions })).toEqual([
    ["2024-03-01 - 2024-03-31", 2],
    ["2024-02-01 - 2024-02-29", 1],
  ]);
});
