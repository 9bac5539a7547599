// The shop's status codes. `base_dic` names them differently from one edition to the next, so logic never reads it.

export const ORDER_STATUS = {
  unpaid: "1001",
  paid: "1002",
  cancelled: "1003",
  finished: "1004",
  refunding: "1005",
  refunded: "1006",
} as const;

/** An order with one of these has been paid, whatever happened next. */
export const PAID_STATUSES: readonly string[] = [
  ORDER_STATUS.paid,
  ORDER_STATUS.finished,
  ORDER_STATUS.refunding,
  ORDER_STATUS.refunded,
];

export const PAYMENT_SUCCEEDED = "1602";
export const COUPON_USED = "1403";
export const BAD_REVIEW = "1203";
