import { code, integer, label, table, time } from "../../model/mod.ts";
import { inArea } from "../dim/place.ts";
import { applog, device } from "../ods/applog.ts";

export const appStarts = table("dwd_traffic_start", {
  grain: "one row per start of the app",
  time: "time",
  from: inArea(
    applog.split("start", {
      ...device,
      time: time().at("ts", "$.ts"),
      entry: label(),
      loading_time: integer(),
      open_ad_id: code(),
      open_ad_ms: integer(),
      open_ad_skip_ms: integer(),
    }),
  ),
});
