// Invoices, their items and their customers, with one check of each rule. Run it with FRESHET_MODEL=examples/checks.ts.
import {
  agree,
  changeSource,
  cube,
  filled,
  id,
  label,
  model,
  money,
  references,
  sum,
  table,
  time,
  timely,
  totalOf,
} from "../modules/model/mod.ts";

const erp = changeSource("erp");

const customers = table("customers", {
  grain: "one row per customer",
  from: erp.table("customer", { key: "id", columns: { id: id(), country: label() } }),
});

const invoices = table("invoices", {
  grain: "one row per invoice",
  time: "issued",
  from: erp
    .table("invoice", {
      key: "id",
      columns: { id: id(), customer_id: id(), total: money(), shipping: money(), issued: time() },
    })
    .lookup(customers, { on: "customer_id", take: { country: "country" } }),
});

const items = table("items", {
  grain: "one row per item on an invoice",
  time: "added",
  from: erp.table("item", {
    key: "id",
    columns: { id: id(), invoice_id: id(), price: money(), added: time() },
  }),
});

export default model({
  tables: [customers],
  cubes: [cube("invoices", invoices, { dimensions: ["country"], measures: { total: sum("total") } })],
  checks: [
    references("items_have_invoices", items, { on: "invoice_id", to: invoices }),
    filled("invoices_have_countries", invoices, { column: "country" }),
    agree(
      "invoices_match_items",
      totalOf(invoices, { by: "id", sum: "total", less: "shipping" }),
      totalOf(items, { by: "invoice_id", sum: "price" }),
      { tolerance: 1 },
    ),
    timely("invoices_arrive", invoices, { withinSeconds: 3600 }),
  ],
});
