import { filled, references } from "../../model/mod.ts";
import { couponOffers } from "../dim/coupon.ts";
import { users } from "../dim/user.ts";
import { couponClaims } from "../dwd/coupon-claim.ts";
import { orderInfo } from "../dwd/order.ts";
import { orderDetail } from "../dwd/order-detail.ts";
import { orderDetailCoupons } from "../dwd/order-detail-coupon.ts";
import { pageViews } from "../dwd/page.ts";
import { paymentInfo } from "../dwd/payment.ts";
import { refunds } from "../dwd/refund.ts";
import { orders } from "../dws/order.ts";
import { orderLines } from "../dws/order-line.ts";
import { GRACE } from "./grace.ts";

const toOrder = { ...GRACE, on: "order_id", to: orderInfo } as const;

export const completeness = [
  references("lines_have_orders", orderDetail, toOrder),
  references("payments_have_orders", paymentInfo, toOrder),
  references("refunds_have_orders", refunds, toOrder),
  references("used_coupons_have_lines", orderDetailCoupons, { ...GRACE, on: "line_id", to: orderDetail }),
  references("orders_have_users", orderInfo, { ...GRACE, on: "user_id", to: users }),
  references("claims_have_coupons", couponClaims, { ...GRACE, on: "coupon_id", to: couponOffers }),
  filled("lines_have_products", orderLines, { ...GRACE, column: "spu_id" }),
  filled("lines_have_brands", orderLines, { ...GRACE, column: "brand" }),
  filled("lines_have_categories", orderLines, { ...GRACE, column: "category3" }),
  filled("orders_have_provinces", orders, { ...GRACE, column: "province" }),
  filled("orders_have_regions", orders, { ...GRACE, column: "region" }),
  filled("page_views_have_provinces", pageViews, { ...GRACE, column: "province", days: 1 }),
];
