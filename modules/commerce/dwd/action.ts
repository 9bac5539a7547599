import { label, table, time } from "../../model/mod.ts";
import { applog } from "../ods/applog.ts";

export const actions = table("dwd_traffic_action", {
  grain: "one row per action taken on a page",
  time: "time",
  from: applog.splitEach("actions", {
    time: time().at("ts", "$.ts"),
    page_id: label().at("$.page.page_id"),
    action_id: label(),
    item: label(),
    item_type: label(),
  }),
});
