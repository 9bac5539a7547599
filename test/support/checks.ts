import { expect } from "bun:test";
import example from "../../examples/checks.ts";
import { insert } from "./records.ts";
import { openWarehouse } from "./warehouse.ts";

export const byName = (checks) => Object.fromEntries(checks.map((check) => [check.name, check]));

export const checkNow = async (warehouse) =>
  byName((await (await warehouse.post("/v1/checks")).json()).checks);

/** More than a page of keys in one day, earlier days, rows with no time, and faults at each of their edges. */
export async function findsEveryFault(settings) {
  await using erp = await openWarehouse(settings, example);
  const day = (n) => `2024-03-0${n} 10:00:00`;
  const dayOf = (id) => (id <= 10_050 ? day(5) : id <= 10_100 ? day(2) : null);
  const ids = Array.from({ length: 10_120 }, (_, at) => at + 1);
  const overcharged = [1, 10_000, 10_001, 10_060, 10_110];
  const invoices = ids.map((id) => ({
    id,
    customer_id: { 7: 99, 10070: 99, 10111: 98 }[id] ?? (id === 8 ? null : 1),
    // A cent is within the tolerance.
    total: overcharged.includes(id) ? 12.5 : id === 2 ? 12.01 : 12,
    shipping: 2,
    issued: dayOf(id),
  }));
  const items = [
    // That of invoice 3 is days from it, and no fault.
    ...ids.map((id) => ({ id, invoice_id: id, price: 10, added: id === 3 ? day(1) : dayOf(id) })),
    // Within its own day invoice 4 adds up, but not with this.
    { id: 20_001, invoice_id: 4, price: 3, added: day(1) },
    { id: 20_002, invoice_id: "9007199254740993123", price: 4, added: day(5) },
    { id: 20_003, invoice_id: "9007199254740993123", price: 4, added: null },
    { id: 20_004, invoice_id: null, price: 4, added: day(5) },
  ];
  await erp.send("erp", [
    insert("customer", { id: 1, country: "PT" }),
    ...invoices.map((row) => insert("invoice", row)),
    ...items.map((row) => insert("item", row)),
  ]);

  const checks = await checkNow(erp);
  expect(checks.items_have_invoices).toMatchObject({
    kind: "completeness",
    state: "failing",
    message: "For 1 value of invoice_id, items has 2 rows with no row in invoices",
    examples: [{ key: "9007199254740993123", rows: 2 }],
  });
  expect(checks.invoices_have_countries.examples).toEqual([
    { key: "99", rows: 2 },
    { key: "98", rows: 1 },
  ]);
  expect(checks.invoices_match_items).toMatchObject({
    kind: "accuracy",
    offending: 7,
    message: "For 7 values of id, invoices has 62.50 and items has 71.00",
  });
  expect(checks.invoices_match_items.examples.toSorted((a, b) => a.key - b.key)).toEqual([
    { key: "1", left: 10.5, right: 10 },
    { key: "4", left: 10, right: 13 },
    ...overcharged.slice(1).map((id) => ({ key: String(id), left: 10.5, right: 10 })),
    { key: "9007199254740993123", left: 0, right: 8 },
  ]);
  expect(checks.invoices_arrive).toMatchObject({
    state: "failing",
    message: "The newest row of invoices is from 2024-03-05T10:00:00+00:00, more than 3600 s ago",
  });

  const { tables } = await erp.get("/v1/catalog");
  const query = {
    measures: ["invoices.total"],
    filters: [{ member: "invoices.country", operator: "equals", values: ["PT"] }],
  };
  expect(byName(tables).invoices).toMatchObject({ rows: 10_120, newest: "2024-03-05T10:00:00+00:00" });
  return { tables, explained: await (await erp.post("/v1/explain", JSON.stringify(query))).json() };
}
