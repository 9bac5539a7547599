import { id, table, text, time } from "../../model/mod.ts";
import { cdc } from "../ods/cdc.ts";

export const complaints = table("dwd_interaction_complaint", {
  grain: "one row per complaint",
  time: "create_time",
  from: cdc.table("complaint_info", {
    key: "complaint_id",
    eventTime: "create_time",
    columns: {
      complaint_id: id().at("id"),
      user_id: id(),
      order_id: id(),
      reason: text(),
      create_time: time(),
    },
  }),
});
