import { simulateShop } from "../../modules/commerce/mod.ts";

const DAY_MS = 86_400_000;
export const START_MS = Date.parse("2026-03-02T00:00:00+08:00");

/** A shop that makes `records` in `days`: 70% logs of two rows each, and 30% changes. */
export function benchmarkShop({ records, days, seed, devices, displays, hotSku, mess }) {
  return simulateShop({
    seed,
    startMs: START_MS,
    recordsPerDay: Math.ceil(records / days),
    users: 100_000,
    devices,
    skus: 10_000,
    displaysPerPage: displays,
    hotSkuShare: hotSku,
    duplicates: mess,
    late: mess,
    lateMaxMs: DAY_MS / 24,
  });
}

/** The shop's next records as one body for each source, and the time that the shop has reached. */
export function nextBodies(shop, count, tally) {
  const lines = { applog: [], cdc: [] };
  let shopMs = START_MS;
  for (let taken = 0; taken < count; taken++) {
    const { source, line, sendAtMs } = shop.next().value;
    lines[source].push(line);
    tally?.add(source, line);
    shopMs = sendAtMs;
  }
  return { lines, shopMs };
}

/** What the warehouse must answer, worked out from the input, so that a fast wrong run cannot pass. */
export class Tally {
  logs = 0;
  #pages = new Set();
  #orders = new Map();

  add(source, line) {
    if (source === "applog") {
      this.logs++;
      if (line.includes('"page":')) this.#pages.add(Bun.hash(line));
    } else if (line.includes('"table":"order_info"')) {
      const { id, total_amount } = JSON.parse(line).data;
      this.#orders.set(id, Math.round(total_amount * 100));
    }
  }

  get expected() {
    const cents = this.#orders.values().reduce((sum, amount) => sum + amount, 0);
    return { pageViews: this.#pages.size, orders: this.#orders.size, amount: cents / 100 };
  }
}
