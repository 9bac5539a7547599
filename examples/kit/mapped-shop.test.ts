import { expect, test } from "bun:test";
import { testDriver } from "freshet/testing";
import model from "./mapped-shop.ts";

test("the built-in ranking of paid orders comes from the shop's own tables", async () => {
  await using shop = await testDriver(model);
  await shop.insert("products", [{ id: 3, name: "Tea", price: 4 }]);
  await shop.insert(
    "purchases",
    [1, 2].map((id) => ({ id, state: "open", gross: 8, placed: "2024-03-05 23:30" })),
  );
  await shop.insert(
    "items",
    [1, 2].map((id) => ({ id, purchase: id, product: 3, price: 4, units: 2 })),
  );
  await shop.update("purchases", [{ id: 1, state: "settled", changed: "2024-03-06 08:00" }]);

  expect(await shop.report("top/skus", { date: "2024-03-05", status: "paid" })).toEqual([
    { rank: 1, id: "3", name: "Tea", amount: 8, quantity: 2, orders: 1 },
  ]);
  expect(await shop.values({ dimensions: ["orders.order_id", "orders.paid_time"] })).toEqual([
    ["1", "2024-03-06T08:00:00+00:00"],
    ["2", null],
  ]);
});
