import { date, flag, integer, label, table, text } from "../../model/mod.ts";
import { inArea } from "../dim/place.ts";
import { applog, device } from "../ods/applog.ts";

export const pages = applog.split("page", {
  ...device,
  session_id: text().at("$.common.sid"),
  says_new: flag().at("$.common.is_new"),
  page_id: label(),
  last_page_id: label(),
  item: text(),
  item_type: label(),
  source_type: label(),
  during_time: integer(),
});

export const pageViews = table("dwd_traffic_page_view", {
  grain: "one row per log record with a page",
  time: "time",
  from: inArea(pages),
});

/** Each device's first page view of each day. Of two at one time, an entry page comes first. */
export const firstVisits = pages
  .select({
    mid: "mid",
    day: date().from((page, calendar) => calendar.dayOf(page.time)),
    time: "time",
    follows_page: flag().from((page) => page.last_page_id !== null && page.last_page_id !== ""),
    user_id: "user_id",
    channel: "channel",
    area: "area",
    says_new: "says_new",
  })
  .dedup({ by: ["day", "mid"], orderBy: ["time", "follows_page"] });
