import { id, label, table } from "../../model/mod.ts";
import { cdc } from "../ods/cdc.ts";

export const spus = table("dim_product_spu", {
  grain: "one row per version of a product, which has a SKU for each variant",
  from: cdc
    .table("spu_info", {
      key: "id",
      columns: { id: id(), name: label().at("spu_name") },
    })
    .history(),
});
