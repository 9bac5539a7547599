import { id, label, table, time } from "../../model/mod.ts";
import { cdc } from "../ods/cdc.ts";

export const orderStatusLog = table("dwd_trade_order_status", {
  grain: "one row per status that an order entered",
  time: "time",
  from: cdc.table("order_status_log", {
    key: "id",
    eventTime: "time",
    columns: {
      id: id(),
      order_id: id(),
      order_status: label(),
      time: time().at("operate_time", "create_time"),
    },
  }),
});
