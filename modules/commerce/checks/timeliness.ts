import { timely } from "../../model/mod.ts";
import { orderInfo } from "../dwd/order.ts";
import { pageViews } from "../dwd/page.ts";

/** One for each source, and long enough for a small shop's night. */
export const timeliness = [
  timely("page_views_arrive", pageViews, { withinSeconds: 60 * 60 }),
  timely("orders_arrive", orderInfo, { withinSeconds: 12 * 60 * 60 }),
];
