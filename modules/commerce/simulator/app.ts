import type { Province } from "./reference.ts";
import type { Shop } from "./shop.ts";
import type { User } from "./users.ts";

export interface Device {
  readonly serial: number;
  readonly province: Province;
  /** The local day on which it first opened the app. */
  readonly firstDay: number;
  owner: User | undefined;
}

interface Subject {
  item?: string;
  item_type?: "sku_id" | "sku_ids" | "keyword" | "coupon_id";
}
type Page = Subject & { source_type?: string };
export type Action = Subject & { action_id: string };

/** Brand, model, system and channel. The space that ends one model is how some phones report it. */
const HANDSETS: string[][] = [
  ["iPhone", "iPhone 15", "iOS 17.4", "Appstore"],
  ["Xiaomi", "Xiaomi 14 ", "Android 14.0", "xiaomi"],
  ["Huawei", "Huawei Mate 50", "Android 12.0", "huawei"],
  ["iPhone", "iPhone 13", "iOS 16.6", "Appstore"],
  ["OPPO", "OPPO Reno10", "Android 13.0", "oppo"],
  ["vivo", "vivo X90", "Android 13.0", "vivo"],
  ["Xiaomi", "Xiaomi 12", "Android 13.0", "wandoujia"],
  ["iPhone", "iPhone 14", "iOS 17.1", "web"],
  ["Huawei", "Huawei nova 9", "Android 11.0", "360"],
  ["iPhone", "iPhone 12", "iOS 16.2", "Appstore"],
];
const VERSIONS: string[] = ["v3.4.2", "v3.4.0", "v3.2.7"];
const DISPLAY_TYPES: string[] = ["query", "recommend", "promotion", "activity"];
const ERRORS: object[] = [
  {
    error_code: 1408,
    msg: "java.net.SocketTimeoutException: timeout\n\tat shop.net.Client.read(Client.java:88)",
  },
  { error_code: 2104, msg: 'Cannot decode image "banner.webp"' },
  { error_code: 3500, msg: "服务繁忙，请稍后再试" },
];

/**
 * The app during one visit. Each method logs a record and says how long the screen stays. An account has one
 * visit at a time and every screen takes time, so only on a shared handset could two records share `mid` and `ts`.
 * The JSON is put together from text, because serialising whole records would be most of the simulator's work.
 */
export class App {
  /** Unset while signed out. */
  user: User | undefined;
  readonly #shop: Shop;
  readonly #device: Device;
  /** Clearing the app's data makes an old device claim to be new. */
  readonly #wasReset: boolean;
  #lastPageId: string | undefined;
  #common: { user: User | undefined; isNew: boolean; json: string } | undefined;

  constructor(shop: Shop, device: Device) {
    this.#shop = shop;
    this.#device = device;
    this.#wasReset = shop.random.chance(0.01);
    this.user = shop.random.chance(0.93) ? device.owner : undefined;
  }

  start(): number {
    const { random } = this.#shop;
    const start = {
      entry: random.chance(0.85) ? "icon" : "notice",
      loading_time: random.between(400, 4_000),
      open_ad_id: random.between(1, 20),
      open_ad_ms: random.between(2_000, 5_000),
      open_ad_skip_ms: random.chance(0.5) ? 0 : random.between(500, 2_000),
    };
    this.#log(`"start":${JSON.stringify(start)}`);
    return start.loading_time + (start.open_ad_skip_ms || start.open_ad_ms);
  }

  /** An action happens as the page is left, which is also when the story makes its change to the database. */
  show(pageId: string, page: Page = {}, action?: Action): number {
    const { clock, random } = this.#shop;
    const duringMs = random.between(2_000, 20_000);
    const { item, item_type, source_type } = page;
    const fields = {
      page_id: pageId,
      last_page_id: this.#lastPageId,
      item,
      item_type,
      source_type,
      during_time: duringMs,
    };
    const actions = action ? `,"actions":${JSON.stringify([{ ...action, ts: clock.nowMs + duringMs }])}` : "";
    this.#log(`"page":${JSON.stringify(fields)}${this.#displays()}${actions}`);
    this.#lastPageId = pageId;
    return duringMs;
  }

  #displays(): string {
    const { activities, options, random, skus } = this.#shop;
    // The second draw rounds without bias, so that a fractional mean holds too.
    const count = Math.floor(2 * options.displaysPerPage * random.fraction() + random.fraction());
    let list = "";
    for (let order = 1; order <= count; order++) {
      const type = random.pickPopular(DISPLAY_TYPES);
      const item =
        type === "activity"
          ? `"item":"${random.pick(activities).id}","item_type":"activity_id"`
          : `"item":"${random.pickPopular(skus).row.id}","item_type":"sku_id"`;
      list += `${list && ","}{"display_type":"${type}",${item},"order":${order},"pos_id":${random.between(1, 5)}}`;
    }
    return list && `,"displays":[${list}]`;
  }

  #log(members: string): void {
    const { clock, random } = this.#shop;
    const isNew = this.#wasReset || clock.today === this.#device.firstDay;
    if (this.#common?.isNew !== isNew || this.#common.user !== this.user) {
      this.#common = { user: this.user, isNew, json: describe(this.#device, this.user, isNew) };
    }
    const error = random.chance(0.01) ? `,"err":${JSON.stringify(random.pickPopular(ERRORS))}` : "";
    this.#shop.log(`{"common":${this.#common.json},${members}${error},"ts":${clock.nowMs}}`);
  }
}

function describe({ serial, province }: Device, user: User | undefined, isNew: boolean): string {
  const [ba, md, os, ch] = HANDSETS[serial % HANDSETS.length] ?? [];
  const [mid, uid, vc] = [`mid_${serial}`, user && String(user.row.id), VERSIONS[serial % VERSIONS.length]];
  return JSON.stringify({ ar: province.areaCode, ba, ch, is_new: isNew ? "1" : "0", md, mid, os, uid, vc });
}
