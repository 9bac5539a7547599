import { code, id, label, money, table } from "../../model/mod.ts";
import { cdc } from "../ods/cdc.ts";

export const skus = table("dim_product_sku", {
  grain: "one row per version of a SKU",
  from: cdc
    .table("sku_info", {
      key: "id",
      columns: {
        id: id(),
        name: label().at("sku_name"),
        price: money({ sourceScale: 0 }),
        spu_id: code(),
        brand_id: code().at("tm_id"),
        category3_id: code(),
      },
    })
    .history(),
});
