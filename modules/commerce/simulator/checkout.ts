import type { CartLine, HeldCoupon } from "./basket.ts";
import { priceCents } from "./catalog.ts";
import { DAY_MS, MINUTE_MS } from "./clock.ts";
import type { Row } from "./database.ts";
import { prorate, sum } from "./promotions.ts";
import type { Shop } from "./shop.ts";
import type { User } from "./users.ts";

export interface Order {
  readonly row: Row<"order_info">;
  readonly user: User;
  readonly lines: readonly OrderLine[];
  readonly coupon: HeldCoupon | undefined;
}

export interface OrderLine {
  readonly sku: Row<"sku_info">;
  readonly quantity: number;
  readonly paidCents: number;
}

export const PAYMENT_WINDOW_MS: number = 15 * MINUTE_MS;
const FREE_FREIGHT_FROM_CENTS: number = 199_00;
const FREIGHT_CENTS: number = 8_50;
const STREETS: string[] = "望溪路 青禾街 听松大道 白鹭巷 晴川路".split(" ");

/** Turns the whole cart into an unpaid order, in one transaction. */
export function placeOrder(shop: Shop, user: User): Order {
  const { clock, database, random } = shop;
  const cart = user.cart.splice(0);
  const grossCents = cart.map(({ sku, quantity }) => priceCents(sku) * quantity);
  const activity = applyActivity(shop, cart, grossCents);
  const netCents = grossCents.map((cents, index) => cents - (activity.sharesCents[index] ?? 0));
  const coupon = takeCoupon(shop, user, sum(netCents));
  const couponCents = prorate(coupon?.offer.offCents ?? 0, netCents);
  const freightCents = sum(grossCents) < FREE_FREIGHT_FROM_CENTS ? FREIGHT_CENTS : 0;
  const firstSku = cart[0]?.sku.row.values;

  const row = database.insert("order_info", {
    consignee: user.row.values.name,
    consignee_tel: user.row.values.phone_num,
    total_amount: sum(netCents) - sum(couponCents) + freightCents,
    order_status: "1001",
    user_id: user.row.id,
    payment_way: "3501",
    delivery_address: `${user.province.name}${random.pick(STREETS)}${random.between(1, 999)}号`,
    order_comment: random.chance(0.1) ? "请放在快递柜，谢谢" : null,
    out_trade_no: random.digits(18),
    trade_body: `${firstSku?.sku_name}等${sum(cart.map((line) => line.quantity))}件商品`,
    expire_time: clock.nowMs + PAYMENT_WINDOW_MS,
    img_url: firstSku?.sku_default_img,
    province_id: user.province.id,
    activity_reduce_amount: sum(activity.sharesCents),
    coupon_reduce_amount: sum(couponCents),
    original_total_amount: sum(grossCents),
    feight_fee: freightCents,
    feight_fee_reduce: 0,
    refundable_time: clock.nowMs + 7 * DAY_MS,
  });

  const lines = cart.map(({ row: cartRow, sku, quantity }, index): OrderLine => {
    const [activityShare, couponShare] = [activity.sharesCents[index], couponCents[index]];
    const paidCents = (netCents[index] ?? 0) - (couponShare ?? 0);
    const keys = { order_id: row.id, sku_id: sku.row.id };
    const detail = database.insert("order_detail", {
      ...keys,
      sku_name: sku.row.values.sku_name,
      img_url: sku.row.values.sku_default_img,
      order_price: priceCents(sku),
      sku_num: quantity,
      source_type: cartRow.values.source_type,
      split_total_amount: paidCents,
      split_activity_amount: activityShare || null,
      split_coupon_amount: couponShare || null,
    });
    const link = { ...keys, order_detail_id: detail.id };
    if (activityShare) database.insert("order_detail_activity", { ...link, ...activity.keys });
    if (coupon && couponShare) {
      database.insert("order_detail_coupon", {
        ...link,
        coupon_id: coupon.offer.id,
        coupon_use_id: coupon.row.id,
      });
    }
    database.update(cartRow, { is_ordered: 1, order_time: clock.nowMs });
    return { sku: sku.row, quantity, paidCents };
  });

  if (coupon)
    database.update(coupon.row, { coupon_status: "1402", order_id: row.id, using_time: clock.nowMs });
  database.insert("order_status_log", { order_id: row.id, order_status: "1001", operate_time: clock.nowMs });
  return { row, user, lines, coupon };
}

interface ActivitySaving {
  keys: { activity_id: number | undefined; activity_rule_id: number | undefined };
  sharesCents: number[];
}

/** An order joins at most one activity, at the best rule that its lines of that brand reach. */
function applyActivity({ activities }: Shop, cart: CartLine[], grossCents: number[]): ActivitySaving {
  const activity = activities.find(({ brandId }) => cart.some(({ sku }) => sku.brandId === brandId));
  const eligibleCents = grossCents.map((cents, at) =>
    cart[at]?.sku.brandId === activity?.brandId ? cents : 0,
  );
  const rule = activity?.rules.findLast(({ minimumCents }) => sum(eligibleCents) >= minimumCents);
  const keys = { activity_id: activity?.id, activity_rule_id: rule?.id };
  return { keys, sharesCents: prorate(rule?.offCents ?? 0, eligibleCents) };
}

function takeCoupon({ clock, random }: Shop, user: User, dueCents: number): HeldCoupon | undefined {
  const { coupon } = user;
  const applies = coupon && coupon.expiresMs > clock.nowMs && dueCents >= coupon.offer.minimumCents;
  if (!applies || !random.chance(user.habits.spendsCoupon)) return undefined;
  user.coupon = undefined;
  return coupon;
}
