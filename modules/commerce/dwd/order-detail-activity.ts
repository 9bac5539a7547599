import { code, id, table, time } from "../../model/mod.ts";
import { cdc } from "../ods/cdc.ts";

export const orderDetailActivities = table("dwd_trade_order_detail_activity", {
  grain: "one row per campaign applied to an order line",
  time: "create_time",
  from: cdc.table("order_detail_activity", {
    key: "id",
    columns: {
      id: id(),
      order_id: id(),
      line_id: id().at("order_detail_id"),
      activity_id: code(),
      activity_rule_id: code(),
      create_time: time(),
    },
  }),
});
