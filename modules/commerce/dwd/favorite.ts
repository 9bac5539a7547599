import { code, flag, id, table, time } from "../../model/mod.ts";
import { cdc } from "../ods/cdc.ts";

export const favorites = table("dwd_interaction_favorite", {
  grain: "one row per item marked as a favourite",
  time: "create_time",
  from: cdc.table("favor_info", {
    key: "favorite_id",
    eventTime: "create_time",
    columns: {
      favorite_id: id().at("id"),
      user_id: id(),
      sku_id: code(),
      is_cancelled: flag().at("is_cancel"),
      create_time: time(),
    },
  }),
});
