// The first and the last row of each group, by the rows' own time and never by arrival.
import { eventSource, id, label, model, table, time } from "freshet/model";

const scans = eventSource("scanners", { columns: { parcel: id(), depot: label(), at: time() } })
  .records()
  .select({ parcel: "parcel", depot: "depot", at: "at" });

const origins = table("dws_post_origin", {
  grain: "one row per parcel, where it was first seen",
  from: scans.dedup({ by: "parcel", orderBy: "at", keep: "first" }),
});

const whereabouts = table("dws_post_whereabouts", {
  grain: "one row per parcel, where it was last seen",
  from: scans.dedup({ by: "parcel", orderBy: "at", keep: "last" }),
});

export default model({ tables: [origins, whereabouts] });
