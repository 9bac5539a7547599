import { code, id, label, money, table, time } from "../../model/mod.ts";
import { cdc } from "../ods/cdc.ts";

export const orderInfo = table("dwd_trade_order", {
  grain: "one row per order",
  time: "create_time",
  from: cdc.table("order_info", {
    key: "order_id",
    eventTime: "create_time",
    columns: {
      order_id: id().at("id"),
      user_id: id(),
      province_id: code(),
      order_status: label(),
      total_amount: money(),
      /** What older schemas have in place of total_amount. */
      final_total_amount: money(),
      activity_reduce_amount: money(),
      coupon_reduce_amount: money(),
      freight: money().at("feight_fee"),
      create_time: time(),
      operate_time: time(),
    },
  }),
});
