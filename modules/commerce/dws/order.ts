import { type Computed, money, table, time } from "../../model/mod.ts";
import { ORDER_STATUS } from "../codes.ts";
import { inProvince } from "../dim/place.ts";
import { orderInfo } from "../dwd/order.ts";
import { orderStatusLog } from "../dwd/order-status.ts";
import { successfulPayments } from "./payment.ts";

export const placedOrders = orderInfo.rows().select({
  order_id: "order_id",
  user_id: "user_id",
  province_id: "province_id",
  order_status: "order_status",
  order_amount: money().from((order) => order.total_amount ?? order.final_total_amount),
  time: "create_time",
  operate_time: "operate_time",
});

type Order = typeof placedOrders.row;
type StatusEntry = typeof orderStatusLog.row;

function earliest(rows: readonly { time: number | null }[]): number | null {
  return rows.reduce<number | null>(
    (first, { time }) => (time !== null && time < (first ?? Infinity) ? time : first),
    null,
  );
}

const logged = (entries: StatusEntry[], status: string): number | null =>
  earliest(entries.filter((entry) => entry.order_status === status));

/** With nothing logged, an order that has a status now entered it when it was last changed. */
const standing = (order: Order, status: string): number | null =>
  order.order_status === status ? order.operate_time : null;

const milestone = (status: string): Computed<[StatusEntry[], Order], number | null> =>
  time().from((entries, order) => logged(entries, status) ?? standing(order, status));

export const orders = table("dws_trade_order", {
  grain: "one row per order, with the time of each step that it has reached",
  time: "time",
  from: inProvince(
    placedOrders
      .gather(orderStatusLog.rows(), {
        by: "order_id",
        take: {
          paid_time: time().from((entries) => logged(entries, ORDER_STATUS.paid)),
          finished_time: milestone(ORDER_STATUS.finished),
          cancelled_time: milestone(ORDER_STATUS.cancelled),
          refunded_time: milestone(ORDER_STATUS.refunded),
        },
      })
      .gather(successfulPayments, {
        by: "order_id",
        take: {
          paid_time: time().from(
            (payments, order) => order.paid_time ?? earliest(payments) ?? standing(order, ORDER_STATUS.paid),
          ),
        },
      }),
  ),
});
