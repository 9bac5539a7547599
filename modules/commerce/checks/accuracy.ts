import { agree, totalOf } from "../../model/mod.ts";
import { PAID_STATUSES } from "../codes.ts";
import { orderInfo } from "../dwd/order.ts";
import { orderDetail } from "../dwd/order-detail.ts";
import { orders } from "../dws/order.ts";
import { payments } from "../dws/payment.ts";
import { GRACE } from "./grace.ts";

export const accuracy = [
  // Older schemas have neither of these totals, and so nothing to compare.
  agree(
    "orders_match_lines",
    totalOf(orderInfo, { by: "order_id", sum: "total_amount", less: "freight" }),
    totalOf(orderDetail, { by: "order_id", sum: "split_total_amount" }),
    { ...GRACE, description: "An order's total, less freight, is the sum of its lines" },
  ),
  agree(
    "payments_match_orders",
    totalOf(payments, { by: "order_id", sum: "total_amount" }),
    totalOf(orders, { by: "order_id", sum: "order_amount", where: { order_status: PAID_STATUSES } }),
    { ...GRACE, description: "An order is marked as paid when its payments come to its total" },
  ),
];
