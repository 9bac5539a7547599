import { App, type Device } from "./app.ts";
import { addToCart, claimCoupon, favor, type Source, setQuantity } from "./basket.ts";
import { pickWantedSku, type Sku } from "./catalog.ts";
import { placeOrder } from "./checkout.ts";
import { fulfil } from "./fulfilment.ts";
import type { Random } from "./random.ts";
import type { Shop, Story } from "./shop.ts";
import { inventPerson, ORDINARY, type User } from "./users.ts";

const CHANGE_SHARE: number = 0.28;

/** One use of the app, from its start screen to the last page. */
export function* visit(shop: Shop, device: Device): Story {
  const { clock, database, random } = shop;
  const app = new App(shop, device);
  yield app.start();
  yield app.show("home");
  if (random.chance(0.12)) return;

  if (!device.owner && random.chance(0.2)) {
    yield app.show("register");
    const row = database.insert("user_info", inventPerson(random, clock.nowMs));
    device.owner = { row, province: device.province, habits: ORDINARY, cart: [] };
    app.user = device.owner;
  }
  do yield* browse(shop, app);
  while (random.chance(0.55));

  if (app.user?.cart.length && random.chance(0.8)) yield* openCart(shop, app, app.user);
  if (app.user && random.chance(0.12)) {
    yield app.show("mine");
    yield app.show("orders_all");
  }
}

/** Finds one product and considers it. */
function* browse(shop: Shop, app: App): Story {
  const { random } = shop;
  const sku = pickWantedSku(shop);
  const source = random.pick<Source>(["query", "query", "promotion", "recommend", "recommend"]);
  if (source === "query") {
    yield app.show("search");
    yield app.show("good_list", { item: typeKeyword(random, sku), item_type: "keyword" });
  } else if (source === "promotion") {
    yield app.show("category");
    yield app.show("good_list");
  }

  const { user } = app;
  const product = { item: String(sku.row.id), item_type: "sku_id" } as const;
  const page = { ...product, source_type: source };
  if (user && random.chance(user.habits.claimsCoupon)) {
    const offer = random.pickPopular(shop.coupons);
    yield app.show("good_detail", page, {
      action_id: "get_coupon",
      item: String(offer.id),
      item_type: "coupon_id",
    });
    claimCoupon(shop, user, offer);
  } else if (user && random.chance(0.08)) {
    yield app.show("good_detail", page, { action_id: "favor_add", ...product });
    shop.begin(favor(shop, user, sku));
  } else {
    yield app.show("good_detail", page);
  }
  if (user && random.chance(appetite(shop))) {
    yield app.show("good_spec", page, { action_id: "cart_add", ...product });
    addToCart(shop, user, sku, source);
  }
}

/** The chance that a product goes in the cart. It leans so as to hold the mix of records in a shop of any size. */
function appetite({ changeCount, recordCount }: Shop): number {
  return changeCount < CHANGE_SHARE * recordCount ? 0.38 : 0.18;
}

function* openCart(shop: Shop, app: App, user: User): Story {
  const { random } = shop;
  const line = random.pick(user.cart);
  const product = { item: String(line.sku.row.id), item_type: "sku_id" } as const;
  if (random.chance(0.3)) {
    const quantity = line.quantity + (random.chance(0.45) ? 1 : -1);
    const edit = quantity > line.quantity ? "cart_add_num" : quantity > 0 ? "cart_minus_num" : "cart_remove";
    yield app.show("cart", {}, { action_id: edit, ...product });
    setQuantity(shop, user, line, quantity);
  } else {
    yield app.show("cart");
  }
  if (user.cart.length === 0 || !random.chance(user.habits.checksOut)) return;

  const goods = { item: user.cart.map(({ sku }) => sku.row.id).join(","), item_type: "sku_ids" } as const;
  yield app.show("trade", goods, random.chance(0.1) ? { action_id: "trade_add_address" } : undefined);
  shop.begin(fulfil(shop, placeOrder(shop, user)));
  yield app.show("payment", goods);
}

/** People leave caps lock on, add stray spaces and type Latin letters in a full-width input mode. */
function typeKeyword(random: Random, sku: Sku): string {
  const keyword = random.pickPopular(sku.keywords);
  if (random.chance(0.06)) return keyword.toUpperCase();
  if (random.chance(0.05)) return random.pick([` ${keyword}`, `${keyword} `, `${keyword}\u3000`]);
  if (random.chance(0.05))
    return keyword.replace(/\w/g, (c) => String.fromCharCode(c.charCodeAt(0) + 0xfee0));
  return keyword;
}
