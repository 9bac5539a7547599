import { code, flag, id, label, table, time } from "../../model/mod.ts";
import { COUPON_USED } from "../codes.ts";
import { cdc } from "../ods/cdc.ts";

export const couponClaims = table("dwd_promotion_coupon_claim", {
  grain: "one row per coupon claimed",
  time: "get_time",
  from: cdc
    .table("coupon_use", {
      key: "claim_id",
      eventTime: "get_time",
      columns: {
        claim_id: id().at("id"),
        coupon_id: code(),
        user_id: id(),
        order_id: id(),
        coupon_status: label(),
        get_time: time(),
        used_time: time(),
      },
    })
    .derive({
      is_used: flag().from((claim) => claim.used_time !== null || claim.coupon_status === COUPON_USED),
    }),
});
