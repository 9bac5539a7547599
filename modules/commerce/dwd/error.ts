import { label, table, text, time } from "../../model/mod.ts";
import { applog, device } from "../ods/applog.ts";

export const errors = table("dwd_traffic_error", {
  grain: "one row per log record with an error",
  time: "time",
  from: applog.split("err", {
    ...device,
    time: time().at("ts", "$.ts"),
    page_id: label().at("$.page.page_id"),
    error_code: label(),
    msg: text(),
  }),
});
