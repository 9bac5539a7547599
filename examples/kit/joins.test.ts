import { expect, test } from "bun:test";
import { testDriver } from "freshet/testing";
import model from "./joins.ts";

test("an inner join waits for the partner, and a left join shows null until then", async () => {
  await using firm = await testDriver(model);
  const totals = (cube) => firm.values({ dimensions: [`${cube}.country`], measures: [`${cube}.total`] });
  await firm.insert("invoices", [{ id: 1, client_id: 7, total: 12.5 }]);
  expect([await totals("known"), await totals("all")]).toEqual([[], [[null, 12.5]]]);

  await firm.insert("clients", [{ id: 7, country: "PT" }]);
  expect([await totals("known"), await totals("all")]).toEqual([[["PT", 12.5]], [["PT", 12.5]]]);

  await firm.delete("clients", [{ id: 7 }]);
  expect([await totals("known"), await totals("all")]).toEqual([[], [[null, 12.5]]]);
});
