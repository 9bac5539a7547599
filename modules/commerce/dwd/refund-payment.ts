import { code, id, label, money, table, time } from "../../model/mod.ts";
import { cdc } from "../ods/cdc.ts";

export const refundPayments = table("dwd_trade_refund_payment", {
  grain: "one row per refund paid out",
  time: "create_time",
  from: cdc.table("refund_payment", {
    key: "id",
    columns: {
      id: id(),
      order_id: id(),
      sku_id: code(),
      payment_type: label(),
      refund_status: label(),
      total_amount: money(),
      create_time: time(),
      callback_time: time(),
    },
  }),
});
