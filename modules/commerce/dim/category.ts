import { code, id, label, table } from "../../model/mod.ts";
import { cdc } from "../ods/cdc.ts";

export const categories1 = table("dim_product_category1", {
  grain: "one row per version of a top category",
  from: cdc
    .table("base_category1", {
      key: "id",
      columns: { id: id(), name: label() },
    })
    .history(),
});

export const categories2 = table("dim_product_category2", {
  grain: "one row per version of a second-level category",
  from: cdc
    .table("base_category2", {
      key: "id",
      columns: { id: id(), name: label(), category1_id: code() },
    })
    .history(),
});

export const categories3 = table("dim_product_category3", {
  grain: "one row per version of a third-level category",
  from: cdc
    .table("base_category3", {
      key: "id",
      columns: { id: id(), name: label(), category2_id: code() },
    })
    .history(),
});
