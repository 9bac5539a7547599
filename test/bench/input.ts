import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { simulateShop } from "../../modules/commerce/mod.ts";
import { Tally } from "./tally.ts";

export { Tally };

export const DAY_MS = 86_400_000;
export const START_MS = Date.parse("2026-03-02T00:00:00+08:00");
const RECORDS_PER_ROUND = 10_000;
const DIMENSION = /^\{"database":"gmall","table":"(base_|activity_|(sku|spu|user|coupon)_info)/;

/** 70% logs of two rows each, and 30% changes. `mess` is the share sent twice, and the share up to an hour late. */
export const PLAIN = {
  ...{ records: 3_000_000, days: 3, users: 100_000, devices: 200_000, skus: 10_000 },
  ...{ seed: 1, displays: 1, hotSku: 0, mess: 0.01, dimensionsLast: false },
};
export const MONTH = { ...PLAIN, records: 30_000_000, days: 30, devices: 1_000_000 };
export const SHAPES = {
  "One SKU in half the lines": { ...PLAIN, hotSku: 0.5 },
  "10% late or duplicated": { ...PLAIN, mess: 0.05 },
  "Five displays a page": { ...PLAIN, displays: 5 },
  "Every dimension last": { ...PLAIN, dimensionsLast: true },
};

/** As the shop's database prints a time. */
export const wallClock = (timeMs) =>
  new Date(timeMs + 8 * 3_600_000).toISOString().slice(0, 19).replace("T", " ");

/** An insert, as Maxwell reports it. */
export const insertOf = (table, timeMs, data) =>
  JSON.stringify({ database: "gmall", table, type: "insert", ts: Math.floor(timeMs / 1000), data });

export function benchmarkShop(shape, overrides = {}) {
  const { records, days, seed, users, devices, skus, displays, hotSku, mess } = { ...PLAIN, ...shape };
  return simulateShop({
    ...{ seed, users, devices, skus, startMs: START_MS, recordsPerDay: Math.ceil(records / days) },
    ...{
      displaysPerPage: displays,
      hotSkuShare: hotSku,
      duplicates: mess,
      late: mess,
      lateMaxMs: DAY_MS / 24,
    },
    ...overrides,
  });
}

/** The shop's next records as one body for each source, and the time that the shop has reached. */
export function nextBodies(shop, count, tally) {
  const lines = { cdc: [], applog: [] };
  let shopMs = START_MS;
  for (let taken = 0; taken < count; taken++) {
    const { source, line, sendAtMs } = shop.next().value;
    lines[source].push(line);
    tally?.add(source, line);
    shopMs = sendAtMs;
  }
  return { lines, shopMs };
}

export function* bodiesOf(shop, records, tally) {
  for (let made = 0; made < records; made += RECORDS_PER_ROUND) {
    const { lines } = nextBodies(shop, Math.min(RECORDS_PER_ROUND, records - made), tally);
    for (const [source, some] of Object.entries(lines))
      if (some.length > 0) yield { source, body: Buffer.from(`${some.join("\n")}\n`) };
  }
}

/** Input is written beforehand, so that making it takes none of the cores being measured. */
export function writeInput(shape, folder) {
  const [shop, tally, sources] = [benchmarkShop(shape), new Tally(), []];
  const records = shape.dimensionsLast ? withDimensionsLast(shop.take(shape.records)) : shop;
  for (const { source, body } of bodiesOf(records, shape.records, tally))
    writeFileSync(join(folder, `${sources.push(source) - 1}.ndjson`), body, { flush: true });
  const contents = { sources, records: shape.records, logs: tally.logs, totals: tally.totals };
  writeFileSync(join(folder, "contents.json"), JSON.stringify(contents));
}

export function readInput(folder) {
  const { sources, ...contents } = JSON.parse(readFileSync(join(folder, "contents.json"), "utf8"));
  const files = sources.map((source, at) => {
    const path = join(folder, `${at}.ndjson`);
    return { source, path, body: Bun.file(path) };
  });
  return { ...contents, files };
}

function* withDimensionsLast(records) {
  const held = [];
  for (const record of records) {
    if (DIMENSION.test(record.line)) held.push(record);
    else yield record;
  }
  yield* held;
}
