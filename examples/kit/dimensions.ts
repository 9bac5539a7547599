// Three ways to treat a change: overwrite the value, keep the previous one, or keep them all.
import { changeSource, cube, id, label, model, table, time } from "freshet/model";

const db = changeSource("db");
const customers = db.table("customers", { key: "id", columns: { id: id(), city: label() } });

const latest = table("dim_crm_customer", { grain: "one row per customer", from: customers.keepDeleted() });

const moved = table("dim_crm_customer_move", {
  grain: "one row per customer, with the city before this one",
  from: customers.withPrevious({ previous_city: "city" }),
});

const versions = table("dim_crm_customer_version", {
  grain: "one row per version of a customer",
  from: customers.history(),
});

const sales = table("dws_trade_sale", {
  grain: "one row per sale",
  time: "at",
  from: db
    .table("sales", { key: "id", columns: { id: id(), customer_id: id(), at: time() } })
    .lookup(latest, { on: "customer_id", take: { city_now: "city" } })
    .lookup(moved, { on: "customer_id", take: { city_before: "previous_city" } })
    .lookup(versions, { on: "customer_id", take: { city_then: "city" } }),
});

export default model({
  cubes: [
    cube("sales", sales, { dimensions: ["city_now", "city_before", "city_then"] }),
    // Today's customers, unless a query has asOf.
    cube("customers", versions, { dimensions: ["city"], where: { valid_to: null, is_deleted: false } }),
  ],
});
