import { DAY_MS } from "./clock.ts";
import type { Database } from "./database.ts";

/** Spend `minimumCents`, save `offCents`. The id is that of a coupon or of an activity's rule. */
export interface Offer {
  readonly id: number;
  readonly minimumCents: number;
  readonly offCents: number;
}

export interface Activity {
  readonly id: number;
  readonly brandId: number;
  /** From the smallest saving to the largest. */
  readonly rules: readonly Offer[];
}

const COUPON_MINIMUMS_YUAN: number[] = [49, 99, 149, 199, 299, 399, 499, 799, 999, 1999];
const ACTIVITY_MINIMUMS_YUAN: number[] = [200, 1000, 3000];
const ACTIVITY_NAMES: string[] = ["品牌狂欢周", "会员感恩季", "换季焕新节"];
const PROMOTION_MS: number = 3_650 * DAY_MS;

export function preloadCoupons(database: Database, startMs: number): Offer[] {
  return COUPON_MINIMUMS_YUAN.map((minimumYuan) => {
    const offYuan = Math.ceil(minimumYuan / 10);
    const { id } = database.preload("coupon_info", {
      coupon_name: `满${minimumYuan}减${offYuan}券`,
      coupon_type: "3201",
      condition_amount: minimumYuan * 100,
      benefit_amount: offYuan * 100,
      range_type: "3301",
      range_desc: "全品类通用",
      start_time: startMs,
      end_time: startMs + PROMOTION_MS,
    });
    return { id, minimumCents: minimumYuan * 100, offCents: offYuan * 100 };
  });
}

/** One activity for each of the leading brands. */
export function preloadActivities(database: Database, startMs: number): Activity[] {
  return ACTIVITY_NAMES.map((name, index) => {
    const { id } = database.preload("activity_info", {
      activity_name: name,
      activity_type: "3101",
      activity_desc: `${name}，指定品牌多买多减`,
      start_time: startMs,
      end_time: startMs + PROMOTION_MS,
    });
    const rules = ACTIVITY_MINIMUMS_YUAN.map((minimumYuan, level): Offer => {
      const [minimumCents, offCents] = [minimumYuan * 100, minimumYuan * (5 + level)];
      const rule = database.preload("activity_rule", {
        activity_id: id,
        activity_type: "3101",
        condition_amount: minimumCents,
        benefit_amount: offCents,
        benefit_level: level + 1,
      });
      return { id: rule.id, minimumCents, offCents };
    });
    return { id, brandId: index + 1, rules };
  });
}

export function sum(amounts: readonly number[]): number {
  return amounts.reduce((total, amount) => total + amount, 0);
}

/** Shares a saving in proportion to the amounts. Rounding the running total keeps every cent. */
export function prorate(savingCents: number, amountsCents: readonly number[]): number[] {
  const totalCents = sum(amountsCents) || 1;
  let [coveredCents, sharedCents] = [0, 0];
  return amountsCents.map((amountCents) => {
    coveredCents += amountCents;
    const shareCents = Math.round((savingCents * coveredCents) / totalCents) - sharedCents;
    sharedCents += shareCents;
    return shareCents;
  });
}
