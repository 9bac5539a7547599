import { countDistinct, countIf, cube, sum } from "../../model/mod.ts";
import { BY_PLACE, PLACE } from "../dim/place.ts";
import { carts } from "../dwd/cart.ts";
import { comments } from "../dwd/comment.ts";
import { complaints } from "../dwd/complaint.ts";
import { couponClaims } from "../dwd/coupon-claim.ts";
import { favorites } from "../dwd/favorite.ts";
import { refunds } from "../dwd/refund.ts";
import { orders } from "../dws/order.ts";
import { orderLines } from "../dws/order-line.ts";
import { payments } from "../dws/payment.ts";

const BUYER = ["user_id", "gender", "age", "age_band"] as const;
const PRODUCT = ["sku_id", "sku_name", "spu_id", "spu", "brand_id", "brand"] as const;
const CATEGORY = [
  "category1_id",
  "category1",
  "category2_id",
  "category2",
  "category3_id",
  "category3",
] as const;
const MILESTONES = ["paid_time", "finished_time", "cancelled_time", "refunded_time"] as const;
const SALES = ["count", "amount", "quantity", "orders"] as const;
const RANKED = ["sku_id", "spu_id", "brand_id", "category1_id", "category2_id", "category3_id"] as const;
const NAMED = ["brand", "category1", "province"] as const;
const users = countDistinct("user_id");

export const tradeCubes = [
  cube("order_lines", orderLines, {
    measures: {
      amount: sum("line_amount"),
      quantity: sum("sku_num"),
      orders: countDistinct("order_id"),
      buyers: users,
    },
    dimensions: [
      "line_id",
      "order_id",
      "order_status",
      "order_price",
      "order_amount",
      ...BUYER,
      ...PLACE,
      ...PRODUCT,
      ...CATEGORY,
    ],
    hierarchies: {
      ...BY_PLACE,
      category: ["category1", "category2", "category3"],
      product: ["brand", "spu", "sku_name"],
    },
    rollups: [
      { by: PLACE, measures: SALES, grain: "hour" },
      { by: [...PLACE, "order_status"], measures: SALES, grain: "hour" },
      { by: ["province", "region", "gender", "age", "age_band"], measures: ["count", "amount", "quantity"] },
      { measures: [...SALES, "buyers"] },
      ...NAMED.map((name) => ({ by: [name], measures: [...SALES, "buyers"] as const })),
      // Searches match names.
      { by: ["sku_name"], measures: SALES },
      // An order's status changes for days, and each change undoes a rollup that has it.
      ...RANKED.flatMap((id) => [[id], [id, "order_status"] as const].map((by) => ({ by, measures: SALES }))),
    ],
  }),
  cube("orders", orders, {
    measures: { amount: sum("order_amount"), buyers: users },
    dimensions: ["order_id", "order_status", "user_id", ...PLACE, ...MILESTONES],
    hierarchies: BY_PLACE,
    rollups: [
      { by: PLACE, measures: ["count", "amount"], grain: "hour" },
      { by: [...PLACE, "order_status"], measures: ["count", "amount"], grain: "hour" },
      { by: ["user_id"] },
      { by: ["user_id"], measures: ["count", "amount"] },
    ],
  }),
  cube("payments", payments, {
    measures: { amount: sum("total_amount"), payers: users },
    dimensions: ["payment_id", "order_id", "payment_type", "user_id", ...PLACE],
    hierarchies: BY_PLACE,
    rollups: [
      { by: [...PLACE, "payment_type"], measures: ["count", "amount"], grain: "hour" },
      { by: ["user_id"] },
    ],
  }),
  cube("refunds", refunds, {
    measures: {
      amount: sum("refund_amount"),
      quantity: sum("refund_num"),
      orders: countDistinct("order_id"),
    },
    dimensions: ["refund_id", "order_id", "user_id", "sku_id", "reason", "refund_type", "refund_status"],
  }),
  cube("carts", carts, {
    measures: { quantity: sum("sku_num"), users },
    dimensions: ["cart_id", "user_id", "sku_id"],
    rollups: [{ measures: ["count"], grain: "hour" }, { by: ["user_id"] }],
  }),
  cube("comments", comments, {
    measures: { orders: countDistinct("order_id") },
    dimensions: ["comment_id", "order_id", "user_id", "sku_id", "appraise"],
  }),
  cube("coupons", couponClaims, {
    measures: { used: countIf("is_used") },
    dimensions: ["claim_id", "coupon_id", "user_id", "order_id", "coupon_status", "used_time"],
  }),
  cube("complaints", complaints, { dimensions: ["complaint_id", "order_id", "user_id", "reason"] }),
  cube("favorites", favorites, { dimensions: ["favorite_id", "user_id", "sku_id", "is_cancelled"] }),
];
