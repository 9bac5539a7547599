import { DAY_MS, HOUR_MS } from "./clock.ts";
import type { Shop } from "./shop.ts";

/** Traffic in each hour from midnight, in tenths of the mean. Each list adds up to 240. */
const WORKDAY: number[] = [
  6, 3, 2, 1, 1, 2, 3, 6, 9, 11, 13, 14, 18, 15, 11, 11, 11, 11, 12, 15, 19, 21, 16, 9,
];
const WEEKEND: number[] = [
  8, 5, 2, 1, 1, 1, 2, 4, 7, 11, 14, 15, 16, 14, 13, 13, 12, 11, 12, 14, 17, 19, 17, 11,
];
/** From Monday. Kept slight, so that any single day is still close to `recordsPerDay`. */
const WEEK: number[] = [0.99, 0.97, 1, 0.98, 1.01, 1.03, 1.02];
export const BUSYNESS_MAX: number = 2.2;

/** How busy the shop is at a wall-clock time, where 1 is the mean of a week. */
export function busyness(wallMs: number): number {
  const weekday = (Math.floor(wallMs / DAY_MS) + 3) % 7; // 1970 began on a Thursday.
  const hours = weekday < 5 ? WORKDAY : WEEKEND;
  return ((hours.at(Math.floor(wallMs / HOUR_MS) % 24) ?? 10) / 10) * (WEEK.at(weekday) ?? 1);
}

/** A delay that tends to end while people are awake. */
export function wakingDelayMs({ clock, random }: Shop, minMs: number, maxMs: number): number {
  while (true) {
    const delayMs = random.between(minMs, maxMs);
    if (random.chance(busyness(clock.wallMs(clock.nowMs + delayMs)) / BUSYNESS_MAX)) return delayMs;
  }
}
