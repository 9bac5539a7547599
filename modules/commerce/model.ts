import { model } from "../model/mod.ts";
import { funnel } from "./ads/funnel.ts";
import { hourly } from "./ads/hourly.ts";
import { topKeywords } from "./ads/keywords.ts";
import { nameCubes } from "./ads/name-cubes.ts";
import { overview } from "./ads/overview.ts";
import { dayReports } from "./ads/publisher/days.ts";
import { itemReports } from "./ads/publisher/items.ts";
import { rankings } from "./ads/rankings.ts";
import { regions } from "./ads/regions.ts";
import { risk } from "./ads/risk.ts";
import { tradeCubes } from "./ads/trade-cubes.ts";
import { trafficCubes } from "./ads/traffic-cubes.ts";
import { accuracy } from "./checks/accuracy.ts";
import { completeness } from "./checks/completeness.ts";
import { timeliness } from "./checks/timeliness.ts";
import { activities, activityRules } from "./dim/activity.ts";
import { devices } from "./dim/device.ts";
import { dictionary } from "./dim/dictionary.ts";
import { users } from "./dim/user.ts";
import { orderInfo } from "./dwd/order.ts";
import { orderDetail } from "./dwd/order-detail.ts";
import { orderDetailActivities } from "./dwd/order-detail-activity.ts";
import { orderDetailCoupons } from "./dwd/order-detail-coupon.ts";
import { orderStatusLog } from "./dwd/order-status.ts";
import { paymentInfo } from "./dwd/payment.ts";
import { refunds } from "./dwd/refund.ts";
import { refundPayments } from "./dwd/refund-payment.ts";

// The tables that no cube reads. Those that one does are stored without being named.
const dimensions = [users, devices, activities, activityRules, dictionary];
const details = [
  orderInfo,
  orderDetail,
  orderDetailActivities,
  orderDetailCoupons,
  orderStatusLog,
  paymentInfo,
  refundPayments,
];

/** All that goes when a shop archives an order: give these to `extend` as `keepDeleted`. */
export const orderTables = [...details, refunds];

/** The warehouse of a shop with gmall's schema and app log. */
export const commerce = model({
  timezone: "Asia/Shanghai",
  tables: [...dimensions, ...details],
  cubes: [...tradeCubes, ...trafficCubes, ...nameCubes],
  checks: [...completeness, ...accuracy, ...timeliness],
  reports: [overview, hourly, funnel, regions, ...rankings, topKeywords],
  bareReports: [...dayReports, ...itemReports],
  risk,
});
