import { code, label, table } from "../../model/mod.ts";
import { cdc } from "../ods/cdc.ts";

export const provinces = table("dim_place_province", {
  grain: "one row per version of a province",
  from: cdc
    .table("base_province", {
      key: "id",
      columns: {
        id: code(),
        name: label(),
        region_id: code(),
        area_code: label(),
        iso_code: label(),
        iso_3166_2: label(),
      },
    })
    .history(),
});
