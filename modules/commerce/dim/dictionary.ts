import { id, label, table } from "../../model/mod.ts";
import { cdc } from "../ods/cdc.ts";

export const dictionary = table("dim_common_dictionary", {
  grain: "one row per version of a code's name",
  from: cdc
    .table("base_dic", {
      key: "code",
      columns: { code: id().at("dic_code", "id"), name: label().at("dic_name"), parent_code: label() },
    })
    .history(),
});
