import { table, time } from "../../model/mod.ts";
import { PAYMENT_SUCCEEDED } from "../codes.ts";
import { inProvince } from "../dim/place.ts";
import { orderInfo } from "../dwd/order.ts";
import { paymentInfo } from "../dwd/payment.ts";

export const successfulPayments = paymentInfo
  .rows()
  // Some shops never set a status, and only note when the payment service called back.
  .filter(({ payment_status, callback_time }) =>
    payment_status ? payment_status === PAYMENT_SUCCEEDED : callback_time !== null,
  )
  .select({
    payment_id: "payment_id",
    order_id: "order_id",
    user_id: "user_id",
    payment_type: "payment_type",
    total_amount: "total_amount",
    time: time().from((payment) => payment.callback_time ?? payment.create_time),
  });

export const payments = table("dws_trade_payment", {
  grain: "one row per successful payment",
  time: "time",
  from: inProvince(
    successfulPayments.leftJoin(orderInfo.rows(), { on: "order_id", take: { province_id: "province_id" } }),
  ),
});
