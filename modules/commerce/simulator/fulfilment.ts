import { ORDER_STATUS } from "../codes.ts";
import { type Order, PAYMENT_WINDOW_MS } from "./checkout.ts";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "./clock.ts";
import { wakingDelayMs } from "./rhythm.ts";
import type { Shop, Story } from "./shop.ts";

const PAYMENT_TYPES: string[] = ["1101", "1102", "1102", "1103"];
const REFUND_REASONS: string[][] = [
  ["1306", "想了想还是不需要"],
  ["1301", "刚拆开就有瑕疵"],
  ["1302", "和页面上写的不一样"],
  ["1305", "选错了款式"],
  ["1304", "大小不合适"],
];
/** Good, automatic and neutral. */
const REVIEWS: string[][] = [
  ["1201", "做工细致，送货也快，会回购"],
  ["1201", "比想象中好，家里人都喜欢"],
  ["1204", "用户未填写评价"],
  ["1202", "中规中矩，对得起这个价钱"],
];
const BAD_REVIEW: string[] = ["1203", "用了一天就出问题，不推荐"];
const COMPLAINTS: string[] = ["配送太慢", "包装破损", "客服没有回复", "刚买就降价"];

/** The life of an order after it is placed: cancelled, or paid and then delivered or refunded. */
export function* fulfil(shop: Shop, order: Order): Story {
  const { clock, database, random } = shop;
  const { row, user, coupon } = order;
  const paymentType = random.pick(PAYMENT_TYPES);
  yield random.between(2 * SECOND_MS, 20 * SECOND_MS);
  const payment = database.insert("payment_info", {
    out_trade_no: row.values.out_trade_no,
    order_id: row.id,
    user_id: user.row.id,
    payment_type: paymentType,
    total_amount: row.values.total_amount,
    subject: row.values.trade_body,
    payment_status: "1601",
  });

  if (random.chance(0.14)) {
    yield random.chance(0.6) ? PAYMENT_WINDOW_MS : random.between(MINUTE_MS, PAYMENT_WINDOW_MS);
    database.update(payment, { payment_status: "1603" });
    setStatus(shop, order, "cancelled");
    if (coupon) database.update(coupon.row, { coupon_status: "1401", order_id: null, using_time: null });
    user.coupon ??= coupon;
    return;
  }

  yield random.between(3 * SECOND_MS, random.chance(0.9) ? 40 * SECOND_MS : 12 * MINUTE_MS);
  database.update(payment, {
    payment_status: "1602",
    trade_no: random.digits(28),
    callback_time: clock.nowMs,
  });
  setStatus(shop, order, "paid");
  if (coupon) database.update(coupon.row, { coupon_status: "1403", used_time: clock.nowMs });
  if (random.chance(user.habits.complains)) shop.begin(complain(shop, order));
  yield* random.chance(user.habits.asksRefund) ? refund(shop, order, paymentType) : finish(shop, order);
}

function* finish(shop: Shop, order: Order): Story {
  const { clock, database, random } = shop;
  const { row: account, habits } = order.user;
  yield wakingDelayMs(shop, 3 * HOUR_MS, 30 * HOUR_MS);
  setStatus(shop, order, "finished");
  if (random.chance(0.05)) {
    const level = Math.min(Number(account.values.user_level) + 1, 5);
    database.update(account, { user_level: String(level), operate_time: clock.nowMs });
  }

  const isDispleased = random.chance(habits.reviewsBadly);
  if (!isDispleased && random.chance(0.6)) return;
  yield wakingDelayMs(shop, MINUTE_MS, 12 * HOUR_MS);
  for (const { sku } of order.lines) {
    const [appraise, text] = isDispleased ? BAD_REVIEW : random.pickPopular(REVIEWS);
    database.insert("comment_info", {
      user_id: account.id,
      nick_name: account.values.nick_name,
      head_img: account.values.head_img,
      sku_id: sku.id,
      spu_id: sku.values.spu_id,
      order_id: order.row.id,
      appraise,
      comment_txt: text,
    });
  }
}

/** Gives back what was paid for one line. */
function* refund(shop: Shop, order: Order, paymentType: string): Story {
  const { clock, database, random } = shop;
  const { sku, quantity, paidCents } = random.pick(order.lines);
  const [reason, text] = random.pickPopular(REFUND_REASONS);
  const keys = { order_id: order.row.id, sku_id: sku.id };
  yield wakingDelayMs(shop, 10 * MINUTE_MS, 24 * HOUR_MS);
  const request = database.insert("order_refund_info", {
    ...keys,
    user_id: order.user.row.id,
    refund_type: random.pick(["1501", "1502"]),
    refund_num: quantity,
    refund_amount: paidCents,
    refund_reason_type: reason,
    refund_reason_txt: text,
    refund_status: "0701",
  });
  setStatus(shop, order, "refunding");

  yield wakingDelayMs(shop, 20 * MINUTE_MS, 12 * HOUR_MS);
  database.insert("refund_payment", {
    ...keys,
    out_trade_no: order.row.values.out_trade_no,
    payment_type: paymentType,
    trade_no: random.digits(28),
    total_amount: paidCents,
    subject: "订单退款",
    refund_status: "0705",
    callback_time: clock.nowMs,
  });
  database.update(request, { refund_status: "0705" });
  setStatus(shop, order, "refunded");
}

function* complain(shop: Shop, { row, user }: Order): Story {
  yield wakingDelayMs(shop, HOUR_MS, 24 * HOUR_MS);
  const reason = shop.random.pickPopular(COMPLAINTS);
  shop.database.insert("complaint_info", { user_id: user.row.id, order_id: row.id, reason });
}

function setStatus({ clock, database }: Shop, { row }: Order, status: keyof typeof ORDER_STATUS): void {
  const change = { order_status: ORDER_STATUS[status], operate_time: clock.nowMs };
  database.update(row, change);
  database.insert("order_status_log", { order_id: row.id, ...change });
}
