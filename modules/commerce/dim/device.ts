import { table } from "../../model/mod.ts";
import { visits } from "../dwd/page.ts";

export const devices = table("dim_traffic_device", {
  grain: "one row per device that has viewed a page",
  from: visits.dedup({ by: "mid", orderBy: "day" }).select({ mid: "mid", first_day: "day" }),
});
