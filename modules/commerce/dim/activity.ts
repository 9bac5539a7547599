import { code, id, integer, label, money, table, time } from "../../model/mod.ts";
import { cdc } from "../ods/cdc.ts";

export const activities = table("dim_promotion_activity", {
  grain: "one row per version of a sales campaign",
  from: cdc
    .table("activity_info", {
      key: "id",
      columns: {
        id: id(),
        name: label().at("activity_name"),
        activity_type: label(),
        start_time: time(),
        end_time: time(),
      },
    })
    .history(),
});

export const activityRules = table("dim_promotion_activity_rule", {
  grain: "one row per version of a campaign's rule",
  from: cdc
    .table("activity_rule", {
      key: "id",
      columns: {
        id: id(),
        activity_id: code(),
        condition_amount: money(),
        condition_num: integer(),
        benefit_amount: money(),
      },
    })
    .history(),
});
