import { id, label, table } from "../../model/mod.ts";
import { cdc } from "../ods/cdc.ts";

export const brands = table("dim_product_brand", {
  grain: "one row per version of a brand",
  from: cdc
    .table("base_trademark", {
      key: "id",
      columns: { id: id(), name: label().at("tm_name") },
    })
    .history(),
});
