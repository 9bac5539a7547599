import { table } from "../../model/mod.ts";
import { firstVisits } from "../dwd/page.ts";

export const devices = table("dim_traffic_device", {
  grain: "one row per device that has viewed a page",
  from: firstVisits.select({ mid: "mid", first_day: "day" }).dedup({ by: "mid", orderBy: "first_day" }),
});
