import { priceCents, type Sku } from "./catalog.ts";
import { DAY_MS, MINUTE_MS } from "./clock.ts";
import type { Row } from "./database.ts";
import type { Offer } from "./promotions.ts";
import { wakingDelayMs } from "./rhythm.ts";
import type { Shop, Story } from "./shop.ts";
import type { User } from "./users.ts";

export interface CartLine {
  readonly row: Row<"cart_info">;
  readonly sku: Sku;
  quantity: number;
}

export interface HeldCoupon {
  readonly row: Row<"coupon_use">;
  readonly offer: Offer;
  readonly expiresMs: number;
}

/** How the shopper came to a product, by its name in the app's log and its code in the database. */
export const SOURCE_CODES = { query: "2401", promotion: "2402", recommend: "2403" } as const;
export type Source = keyof typeof SOURCE_CODES;

const CART_LINES_MAX: number = 4;

export function addToCart({ database, random }: Shop, user: User, sku: Sku, source: Source): void {
  const oldest = user.cart.length >= CART_LINES_MAX ? user.cart.shift() : undefined;
  if (oldest) database.delete(oldest.row);
  const quantity = random.chance(0.8) ? 1 : random.between(2, 3);
  const row = database.insert("cart_info", {
    user_id: String(user.row.id), // A VARCHAR in this table alone.
    sku_id: sku.row.id,
    cart_price: priceCents(sku),
    sku_num: quantity,
    img_url: sku.row.values.sku_default_img,
    sku_name: sku.row.values.sku_name,
    is_checked: 1,
    is_ordered: 0,
    source_type: SOURCE_CODES[source],
  });
  user.cart.push({ row, sku, quantity });
}

/** A line that falls to nothing leaves the cart. */
export function setQuantity({ clock, database }: Shop, user: User, line: CartLine, quantity: number): void {
  line.quantity = quantity;
  if (quantity > 0) {
    database.update(line.row, { sku_num: quantity, operate_time: clock.nowMs });
  } else {
    user.cart.splice(user.cart.indexOf(line), 1);
    database.delete(line.row);
  }
}

export function claimCoupon({ clock, database }: Shop, user: User, offer: Offer): void {
  const expiresMs = clock.nowMs + 7 * DAY_MS;
  const row = database.insert("coupon_use", {
    coupon_id: offer.id,
    user_id: user.row.id,
    coupon_status: "1401",
    get_time: clock.nowMs,
    expire_time: expiresMs,
  });
  user.coupon = { row, offer, expiresMs };
}

export function* favor(shop: Shop, user: User, sku: Sku): Story {
  const { clock, database, random } = shop;
  const product = { sku_id: sku.row.id, spu_id: sku.row.values.spu_id };
  const row = database.insert("favor_info", { user_id: user.row.id, ...product, is_cancel: "0" });
  if (random.chance(0.85)) return;
  yield wakingDelayMs(shop, MINUTE_MS, DAY_MS);
  database.update(row, { is_cancel: "1", cancel_time: clock.nowMs });
}
