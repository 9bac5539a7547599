import { Crowd } from "./crowd.ts";
import { deliver, type SimulatedRecord } from "./delivery.ts";
import { resolveOptions, type ShopOptions } from "./options.ts";
import { Shop } from "./shop.ts";

/**
 * A Maxwell bootstrap of the dimensions at `startMs`, then app logs and database changes without end.
 * `sendAtMs` never decreases. Duplicates, lateness and disorder spare the bootstrap, and change only when
 * and how often the other lines are sent, never what they say.
 */
export function* simulateShop(
  options: Partial<ShopOptions> & { startMs: number },
): Generator<SimulatedRecord> {
  const shop = new Shop(resolveOptions(options));
  for (const line of shop.database.bootstrap()) yield { source: "cdc", line, sendAtMs: options.startMs };
  shop.begin(new Crowd(shop).arrive());
  yield* deliver(shop.play(), shop.options);
}
