import { id, label, money, table, time } from "../../model/mod.ts";
import { cdc } from "../ods/cdc.ts";

export const paymentInfo = table("dwd_trade_payment", {
  grain: "one row per attempt to pay",
  time: "create_time",
  from: cdc.table("payment_info", {
    key: "payment_id",
    eventTime: ["callback_time", "create_time"],
    columns: {
      payment_id: id().at("id"),
      order_id: id(),
      user_id: id(),
      payment_type: label(),
      payment_status: label(),
      total_amount: money(),
      create_time: time(),
      callback_time: time(),
    },
  }),
});
