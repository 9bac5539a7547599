/** A seeded, simulated shop: the same options always give the same records. */
export type { SimulatedRecord } from "./delivery.ts";
export { SHOP_DEFAULTS, type ShopOptions } from "./options.ts";
export { simulateShop } from "./simulate.ts";
