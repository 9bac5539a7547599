import { eventSource, id, label, text, time } from "../../model/mod.ts";

/** What the shop's apps report: a start or a page, with the page's displays and actions, and any error. */
export const applog = eventSource("applog", {
  columns: {
    time: time().at("ts").required(),
    mid: text().at("common.mid").required(),
    user_id: id().at("common.uid"),
    channel: label().at("common.ch"),
  },
  oneOf: ["page", "start", "err", "displays", "actions", "notice"],
  partitionBy: "mid",
});

/** Where and on what a record was made, for the tables that want it. */
export const device = {
  /** A province's area code (110000) or its id (1), depending on the app's version. */
  area: label().at("$.common.ar"),
  device_brand: label().at("$.common.ba"),
  device_model: label().at("$.common.md"),
  os: label().at("$.common.os"),
  app_version: label().at("$.common.vc"),
};
