import { code, id, table, time } from "../../model/mod.ts";
import { cdc } from "../ods/cdc.ts";

export const orderDetailCoupons = table("dwd_trade_order_detail_coupon", {
  grain: "one row per coupon applied to an order line",
  time: "create_time",
  from: cdc.table("order_detail_coupon", {
    key: "id",
    columns: {
      id: id(),
      order_id: id(),
      line_id: id().at("order_detail_id"),
      coupon_id: code(),
      coupon_use_id: id(),
      create_time: time(),
    },
  }),
});
