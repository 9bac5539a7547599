// A week of readings, and each day's total for ever.
import { date, eventSource, id, integer, model, sum, table, time } from "freshet/model";

const all = eventSource("meters", { columns: { meter: id(), units: integer(), at: time() } }).records();

const readings = table("dwd_power_reading", { grain: "one row per reading", time: "at", from: all });

const latest = table("dws_power_meter", {
  grain: "one row per meter that has been heard from this week",
  time: "at",
  from: all.select({ meter: "meter", at: "at" }).dedup({ by: "meter", orderBy: "at", keep: "last" }),
});

const days = table("dws_power_day", {
  grain: "one row per day",
  from: all
    .derive({ day: date().from((reading, calendar) => calendar.dayOf(reading.at ?? 0)) })
    .dedup({ by: ["meter", "at"], orderBy: "units" })
    .aggregate({ by: "day", totals: { units: sum("units") } }),
});

export default model({
  tables: [readings, latest, days],
  retentionDays: { dwd_power_reading: 7, dws_power_meter: 7 },
});
