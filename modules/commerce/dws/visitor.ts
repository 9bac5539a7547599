import { flag, table } from "../../model/mod.ts";
import { genderAndAge } from "../dim/age.ts";
import { devices } from "../dim/device.ts";
import { inArea } from "../dim/place.ts";
import { users } from "../dim/user.ts";
import { firstVisits } from "../dwd/page.ts";

export const visitors = table("dws_traffic_visitor", {
  grain: "one row per device and day, as of its first page view that day",
  time: "time",
  from: inArea(firstVisits)
    .lookup(users, { on: "user_id", take: genderAndAge })
    .lookup(devices, {
      on: "mid",
      // An app says that it is new again after its storage is cleared.
      take: {
        is_new: flag().from((device, visit) => visit.says_new === true && device.first_day === visit.day),
      },
    }),
});
