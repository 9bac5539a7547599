import { DAY_MS, parseTime, TIME_MAX_MS, type Zone } from "../calendar/mod.ts";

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
  const current = startOf(unit, zone.at(nowMs));
  const shifted = (periods: number): number =>
    current.add(unit === "quarter" ? { months: 3 * periods } : { [`${unit}s`]: periods }).epochMilliseconds;
  if (which === "this") return { fromMs: shifted(0), toMs: shifted(1) };
  if (which === "last") return { fromMs: shifted(-Number(count)), toMs: shifted(0) };
  return { fromMs: shifted(1), toMs: shifted(1 + Number(count)) };
}

function startOf(unit: string, now: Temporal.ZonedDateTime): Temporal.ZonedDateTime {
  if (unit === "minute" || unit === "hour") return now.round({ smallestUnit: unit, roundingMode: "floor" });
  if (unit === "day" || unit === "week")
    return now.subtract({ days: unit === "day" ? 0 : now.dayOfWeek - 1 }).startOfDay();
  const months = unit === "year" ? 12 : unit === "quarter" ? 3 : 1;
  return now.with({ month: now.month - ((now.month - 1) % months), day: 1 }).startOfDay();
}
