import { id, label, money, table } from "../../model/mod.ts";
import { cdc } from "../ods/cdc.ts";

export const couponOffers = table("dim_promotion_coupon", {
  grain: "one row per version of a coupon on offer",
  from: cdc
    .table("coupon_info", {
      key: "id",
      columns: {
        id: id(),
        name: label().at("coupon_name"),
        coupon_type: label(),
        condition_amount: money(),
        benefit_amount: money(),
      },
    })
    .history(),
});
