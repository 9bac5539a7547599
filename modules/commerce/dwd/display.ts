import { integer, label, table, time } from "../../model/mod.ts";
import { applog } from "../ods/applog.ts";

export const displays = table("dwd_traffic_display", {
  grain: "one row per item shown on a page",
  time: "time",
  from: applog.splitEach("displays", {
    time: time().at("ts", "$.ts"),
    page_id: label().at("$.page.page_id"),
    display_type: label(),
    item: label(),
    item_type: label(),
    pos_id: label(),
    order: integer(),
    pos_seq: integer(),
  }),
});
