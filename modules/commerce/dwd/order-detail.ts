import { code, id, integer, label, money, table, time } from "../../model/mod.ts";
import { cdc } from "../ods/cdc.ts";

export const orderDetail = table("dwd_trade_order_detail", {
  grain: "one row per order line, whether or not its order has come",
  time: "create_time",
  from: cdc.table("order_detail", {
    key: "line_id",
    columns: {
      line_id: id().at("id"),
      order_id: id(),
      sku_id: code(),
      sku_name: label(),
      order_price: money(),
      sku_num: integer(),
      split_total_amount: money(),
      split_activity_amount: money(),
      split_coupon_amount: money(),
      create_time: time(),
    },
  }),
});
