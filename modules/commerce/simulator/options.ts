export interface ShopOptions {
  /** A 32-bit whole number. */
  seed: number;
  /** Users registered before `startMs`. More register as the shop runs. */
  users: number;
  /** Devices in use at any one time. Now and then a new one replaces an old one. */
  devices: number;
  skus: number;
  startMs: number;
  /** No row inserted after the bootstrap has a lower id, so one shop can follow another into a warehouse. */
  firstId: number;
  /** Counts neither the opening snapshot nor duplicates. */
  recordsPerDay: number;
  /** The mean over all page views. */
  displaysPerPage: number;
  /** The share of order lines that go to SKU 1, on top of its usual popularity. */
  hotSkuShare: number;
  /** The share of records that are sent twice. */
  duplicates: number;
  /** The share of records that are held back, each for up to `lateMaxMs`. */
  late: number;
  lateMaxMs: number;
  /** Every record is delayed by up to this much, so neighbours overtake each other. */
  disorderMs: number;
  /** Sets the shop's daily rhythm and the wall clock of its DATETIME columns. */
  timezone: string;
}

export const SHOP_DEFAULTS: Readonly<Omit<ShopOptions, "startMs">> = {
  seed: 1,
  users: 5_000,
  devices: 8_000,
  skus: 300,
  firstId: 1,
  recordsPerDay: 150_000,
  displaysPerPage: 3,
  hotSkuShare: 0,
  duplicates: 0.01,
  late: 0.005,
  lateMaxMs: 600_000,
  disorderMs: 2_000,
  timezone: "Asia/Shanghai",
};

export function resolveOptions(given: Partial<ShopOptions> & { startMs: number }): ShopOptions {
  const defined = Object.entries(given).filter(([, value]) => value !== undefined);
  const options: ShopOptions = { ...SHOP_DEFAULTS, ...Object.fromEntries(defined), startMs: given.startMs };
  const demand = (names: (keyof ShopOptions)[], rule: string, holds: (value: number) => boolean): void => {
    for (const name of names) {
      const value = options[name];
      if (typeof value === "number" && Number.isFinite(value) && holds(value)) continue;
      throw new RangeError(`Cannot simulate a shop: ${name} must be ${rule}, got ${value}`);
    }
  };
  demand(["seed", "startMs"], "a whole number", Number.isInteger);
  demand(
    ["users", "devices", "skus", "firstId"],
    "a whole number from 1",
    (n) => Number.isInteger(n) && n >= 1,
  );
  demand(["recordsPerDay"], "at least 1", (n) => n >= 1);
  demand(["displaysPerPage", "lateMaxMs", "disorderMs"], "at least 0", (n) => n >= 0);
  demand(["hotSkuShare", "duplicates", "late"], "between 0 and 1", (n) => n >= 0 && n <= 1);
  return options;
}
