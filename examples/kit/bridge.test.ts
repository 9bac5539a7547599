import { expect, test } from "bun:test";
import { testDriver } from "freshet/testing";
import model from "./bridge.ts";

test("a sale goes to each author whole or by share, and never twice into one total", async () => {
  await using shop = await testDriver(model);
  await shop.insert("sales", [
    { id: 1, book_id: 1, price: 20 },
    { id: 2, book_id: 2, price: 8 },
  ]);
  await shop.insert("credits", [
    { book_id: 1, author: "Ada", share: 0.75 },
    { book_id: 1, author: "Bo", share: 0.25 },
  ]);
  const measures = ["sales.revenue"];
  expect(await shop.values({ measures, dimensions: ["sales.author"] })).toEqual([
    ["Ada", 20],
    ["Bo", 20],
    [null, 8],
  ]);
  expect(await shop.values({ measures, dimensions: ["sales.payee"] })).toEqual([
    ["Ada", 15],
    [null, 8],
    ["Bo", 5],
  ]);

  const filters = [{ member: "sales.author", operator: "equals", values: ["Ada", "Bo"] }];
  expect(await shop.values({ measures, filters })).toEqual([[20]]);
});
