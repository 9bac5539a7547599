import { expect, test } from "bun:test";
import { testDriver } from "freshet/testing";
import model from "./snapshots.ts";

test("each day has its closing figure, even a day on which nothing moved", async () => {
  await using shop = await testDriver(model);
  const daily = async (cube, measure) => {
    const days = { dimension: `${cube}.time`, granularity: "day", dateRange: ["2024-03-01", "2024-03-04"] };
    const rows = await shop.values({ measures: [`${cube}.${measure}`], timeDimensions: [days] });
    return rows.map(([, value]) => value);
  };
  await shop.insert("entries", [
    { id: 1, till: "front", amount: 100, at: "2024-02-10 09:00" },
    { id: 2, till: "front", amount: -30.5, at: "2024-03-03 18:00" },
  ]);
  expect(await daily("cash", "balance")).toEqual([100, 100, 69.5, 69.5]);

  await shop.insert(
    "stock",
    [
      { sku: "tea", units: 9 },
      { sku: "jam", units: 4 },
    ],
    { at: "2024-02-10" },
  );
  await shop.update("stock", [{ sku: "tea", units: 6 }], { at: "2024-03-02 15:00" });
  await shop.delete("stock", [{ sku: "jam" }], { at: "2024-03-04 08:00" });
  expect(await daily("stock", "level")).toEqual([13, 10, 10, 6]);
});
