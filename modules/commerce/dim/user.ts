import { date, id, label, table } from "../../model/mod.ts";
import { cdc } from "../ods/cdc.ts";

export const users = table("dim_user_user", {
  grain: "one row per version of a user",
  from: cdc
    .table("user_info", {
      key: "id",
      columns: { id: id(), gender: label(), birthday: date(), user_level: label() },
    })
    .history(),
});
