import { table, text } from "../../model/mod.ts";
import { pages } from "./page.ts";

export const searches = table("dwd_traffic_search", {
  grain: "one row per page view whose item is a keyword",
  time: "time",
  from: pages
    .filter((page) => page.item_type === "keyword")
    .select({
      time: "time",
      mid: "mid",
      user_id: "user_id",
      channel: "channel",
      keyword: text().from((page) => page.item?.normalize("NFKC").trim().toLowerCase() ?? null),
    }),
});
