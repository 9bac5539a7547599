// Inner and left joins. Either side may come first, change or go.
import { changeSource, cube, id, label, model, money, sum, table } from "freshet/model";

const db = changeSource("db");
const invoices = db.table("invoices", { key: "id", columns: { id: id(), client_id: id(), total: money() } });
const clients = db.table("clients", { key: "id", columns: { id: id(), country: label() } });

const known = table("dws_billing_known_invoice", {
  grain: "one row per invoice whose client exists",
  from: invoices.join(clients, { on: "client_id", take: { country: "country" } }),
});

const all = table("dws_billing_invoice", {
  grain: "one row per invoice",
  from: invoices.leftJoin(clients, { on: "client_id", take: { country: "country" } }),
});

export default model({
  cubes: [
    cube("known", known, { dimensions: ["country"], measures: { total: sum("total") } }),
    cube("all", all, { dimensions: ["country"], measures: { total: sum("total") } }),
  ],
});
