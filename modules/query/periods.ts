import { DAY_MS, HOUR_MS, MINUTE_MS, parseTime, SECOND_MS, TIME_MAX_MS, type Zone } from "../calendar/mod.ts";
import type { Grain } from "../model/mod.ts";

export const CLOCK_GRAINS: Partial<Record<Grain, number>> = {
  second: SECOND_MS,
  minute: MINUTE_MS,
  hour: HOUR_MS,
};

/** From a moment, up to but not including another. */
export interface Span {
  readonly fromMs: number;
  readonly toMs: number;
}

/** The time that a value names: the whole of a date, minute or second, as far as it is written. Null if it is no time. */
export function spanOf(value: string | number, zone: Zone): Span | null {
  if (typeof value === "number" || /^\d{11,15}$/.test(value)) {
    const ms = Number(value);
    return Number.isInteger(ms) && Math.abs(ms) <= TIME_MAX_MS ? { fromMs: ms, toMs: ms + 1 } : null;
  }
  // In a URL, the plus of an offset often arrives as a space.
  const time = parseTime(value.trim().replace(/(T[\d:.]+) (\d\d:?\d\d)$/, "$1+$2"));
  if (!time) return null;
  const fromMs = zone.resolve(time);
  return {
    fromMs,
    toMs: time.unitMs === DAY_MS ? zone.fromWallClock(time.wallMs + DAY_MS) : fromMs + time.unitMs,
  };
}

const NAMED_DAYS: Record<string, string> = { today: "this day", yesterday: "last day", tomorrow: "next day" };
const RELATIVE = /^(this|last|next) (?:(\d{1,4}) )?(minute|hour|day|week|month|quarter|year)s?$/;

/** Reads `today`, `this week` or `last 7 days`. As in Cube, `last` and `next` leave out the current period. */
export function relativeSpan(words: string, zone: Zone, nowMs: number): Span | null {
  const phrase = words.trim().toLowerCase();
  const [, which, count = "1", unit] = RELATIVE.exec(NAMED_DAYS[phrase] ?? phrase) ?? [];
  if (!which || !unit) return null;
  const currentMs = periodOf(nowMs, unit as Grain, zone);
  const start = (periods: number): number => shifted(currentMs, unit as Grain, periods, zone);
  if (which === "this") return { fromMs: start(0), toMs: start(1) };
  if (which === "last") return { fromMs: start(-Number(count)), toMs: start(0) };
  return { fromMs: start(1), toMs: start(1 + Number(count)) };
}

/** The start of the period that a time is in, as sinks compute it. */
export function periodOf(timeMs: number, grain: Grain, zone: Zone): number {
  const unitMs = CLOCK_GRAINS[grain];
  if (!unitMs) return startOf(grain, zone.at(timeMs)).epochMilliseconds;
  return timeMs - ((((timeMs + zone.offsetAt(timeMs)) % unitMs) + unitMs) % unitMs);
}

export function shifted(timeMs: number, grain: Grain, periods: number, zone: Zone): number {
  const unitMs = CLOCK_GRAINS[grain];
  if (unitMs) return timeMs + periods * unitMs;
  const duration = grain === "quarter" ? { months: 3 * periods } : { [`${grain}s`]: periods };
  const time = zone.at(timeMs);
  // Where clocks change at midnight, one day begins at 01:00 and its neighbours do not.
  return (time.equals(time.startOfDay()) ? time.add(duration).startOfDay() : time.add(duration))
    .epochMilliseconds;
}

/** The span that ends where this one begins, of as many months or days if it is of whole ones. */
export function spanBefore({ fromMs, toMs }: Span, zone: Zone): Span {
  const isWhole = (grain: Grain): boolean => [fromMs, toMs].every((ms) => periodOf(ms, grain, zone) === ms);
  const unit = (["month", "day"] as const).find(isWhole);
  if (!unit) return { fromMs: 2 * fromMs - toMs, toMs: fromMs };
  const length = zone.at(fromMs).toPlainDate().until(zone.at(toMs).toPlainDate(), { largestUnit: unit });
  return { fromMs: shifted(fromMs, unit, -length[`${unit}s`], zone), toMs: fromMs };
}

function startOf(unit: Grain, now: Temporal.ZonedDateTime): Temporal.ZonedDateTime {
  if (unit === "day" || unit === "week")
    return now.subtract({ days: unit === "day" ? 0 : now.dayOfWeek - 1 }).startOfDay();
  const months = unit === "year" ? 12 : unit === "quarter" ? 3 : 1;
  return now.with({ month: now.month - ((now.month - 1) % months), day: 1 }).startOfDay();
}
