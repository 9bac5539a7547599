import { code, id, label, table, time } from "../../model/mod.ts";
import { cdc } from "../ods/cdc.ts";

export const comments = table("dwd_interaction_comment", {
  grain: "one row per review",
  time: "create_time",
  from: cdc.table("comment_info", {
    key: "comment_id",
    eventTime: "create_time",
    columns: {
      comment_id: id().at("id"),
      user_id: id(),
      sku_id: code(),
      order_id: id(),
      appraise: label(),
      create_time: time(),
    },
  }),
});
