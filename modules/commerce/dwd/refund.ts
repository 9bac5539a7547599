import { code, id, integer, label, money, table, time } from "../../model/mod.ts";
import { cdc } from "../ods/cdc.ts";

export const refunds = table("dwd_trade_refund", {
  grain: "one row per refund request",
  time: "create_time",
  from: cdc.table("order_refund_info", {
    key: "refund_id",
    eventTime: "create_time",
    columns: {
      refund_id: id().at("id"),
      order_id: id(),
      user_id: id(),
      sku_id: code(),
      refund_type: label(),
      refund_status: label(),
      reason: label().at("refund_reason_type"),
      refund_num: integer(),
      refund_amount: money(),
      create_time: time(),
    },
  }),
});
