import { id, label, table } from "../../model/mod.ts";
import { cdc } from "../ods/cdc.ts";

export const regions = table("dim_place_region", {
  grain: "one row per version of a region",
  from: cdc
    .table("base_region", {
      key: "id",
      columns: { id: id(), name: label().at("region_name") },
    })
    .history(),
});
