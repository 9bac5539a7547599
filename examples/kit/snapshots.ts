// Periodic snapshots at any grain, with no row stored for each period.
import {
  changeSource,
  closing,
  cube,
  id,
  integer,
  label,
  model,
  money,
  runningTotal,
  sum,
  table,
  time,
} from "freshet/model";

const db = changeSource("db");

// The source records what moved, so a balance is a running total.
const entries = table("dwd_cash_entry", {
  grain: "one row per payment in or out",
  time: "at",
  from: db.table("entries", { key: "id", columns: { id: id(), till: label(), amount: money(), at: time() } }),
});

// The source overwrites the level, so a past one comes from its history.
const stock = table("dim_store_stock", {
  grain: "one row per version of a product's stock",
  time: "valid_from",
  from: db.table("stock", { key: "sku", columns: { sku: id(), units: integer() } }).history(),
});

export default model({
  cubes: [
    cube("cash", entries, {
      dimensions: ["till"],
      measures: { flow: sum("amount"), balance: runningTotal("flow") },
    }),
    cube("stock", stock, {
      dimensions: ["sku"],
      measures: { units: sum("units"), level: closing("units") },
      where: { valid_to: null, is_deleted: false },
    }),
  ],
});
