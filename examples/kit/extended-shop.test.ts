import { expect, test } from "bun:test";
import { testDriver } from "freshet/testing";
import model from "./extended-shop.ts";

test("an archived order stays in the built-in reports, and in the shop's own cube", async () => {
  await using shop = await testDriver(model);
  const create_time = "2024-03-05 12:00:00";
  await shop.insert("order_info", [
    { id: 1, total_amount: 10, utm_source: "mail", create_time },
    { id: 2, total_amount: 5, create_time },
  ]);
  await shop.insert("order_detail", [{ id: 1, order_id: 1, split_total_amount: 10, create_time }]);
  await shop.delete("order_detail", [{ id: 1 }]);
  await shop.delete("order_info", [{ id: 1 }]);

  expect(await shop.report("overview", { date: "2024-03-05" })).toMatchObject([{ orders: 2, amount: 10 }]);
  expect(await shop.values({ measures: ["orders.amount", "orders.basket"] })).toEqual([[15, 7.5]]);
  expect(await shop.values({ measures: ["sources.amount"], dimensions: ["sources.source"] })).toEqual([
    ["mail", 10],
    [null, 5],
  ]);
});
