import { DAY_MS, formatDate, type Zone } from "../../calendar/mod.ts";
import { ALL_TIME, type Span } from "../../query/mod.ts";
import { OTHER } from "./names.ts";

export type PeriodLength = "month" | "day";

/** So many of a table's periods get an index for a single row. After that it takes many rows, or being the present. */
const SPARSE_PERIODS_MAX: Record<PeriodLength, number> = { month: 36, day: 62 };
const DENSE_ROWS = 10_000;
const PRESENT_MS = 2 * DAY_MS;
/** Earlier times mostly come from clocks that were never set. */
const EARLIEST_MS = Date.UTC(1990, 0);
const TALLIES_MAX = 50_000;
/** For a group, which cannot move a period's rows later: the years that may get indices, and how far ahead all do. */
const SHARED_DATES = /^(199\d|20[0-8]\d)-/;
const YEAR_MS = 366 * DAY_MS;
const AHEAD_MS: Record<PeriodLength, number> = { month: YEAR_MS, day: 31 * DAY_MS };

export const monthOf = (period: string): string => period.slice(0, 7);

/** Decides which periods have an index, so that their number grows with time and with rows, and never with wrong clocks. */
export class Periods {
  /** Rows that went to `OTHER` since the start, by table and period. */
  readonly #tallies = new Map<string, number>();

  constructor(
    private readonly length: PeriodLength,
    private readonly zone: Zone,
    private readonly now: () => number,
  ) {}

  /** Where a day's rows belong. An index made under the other setting keeps its days. */
  of(day: number | null, existing: ReadonlyMap<string, unknown>): string {
    if (day === null) return OTHER;
    const date = formatDate(day);
    if (!/^\d{4}-/.test(date)) return OTHER;
    const month = monthOf(date);
    return existing.has(date) || (this.length === "day" && !existing.has(month)) ? date : month;
  }

  /** Whether a period should now get an index, in a table that has `indices` of them. */
  earnsIndex(table: string, period: string, rows: number, indices: number): boolean {
    if (period === OTHER) return false;
    if (this.#tallies.size >= TALLIES_MAX) this.#tallies.clear();
    const key = `${table}.${period}`;
    const tally = (this.#tallies.get(key) ?? 0) + rows;
    this.#tallies.set(key, tally);
    if (tally >= DENSE_ROWS) return true;
    const { fromMs, toMs } = this.span(period);
    if (fromMs < EARLIEST_MS || fromMs > this.now() + PRESENT_MS) return false;
    return toMs > this.now() - PRESENT_MS || indices < SPARSE_PERIODS_MAX[this.length];
  }

  /** For a group: a day's own period, unless it can never have an index. */
  dateOf(day: number | null): string {
    const date = day === null ? OTHER : formatDate(day);
    return SHARED_DATES.test(date) ? date : OTHER;
  }

  /** The period of a new index for this date. */
  around(date: string): string {
    return this.length === "day" ? date : monthOf(date);
  }

  /** Whether it will soon be the present, which a few early rows must not leave without an index. */
  isNear(period: string): boolean {
    const aheadMs = this.span(period).fromMs - this.now();
    return aheadMs > 0 && aheadMs <= AHEAD_MS[this.length];
  }

  /** A distant day takes its month with it, which keeps the list of refusals short. */
  refusedWith(period: string): string {
    return Math.abs(this.span(period).fromMs - this.now()) > YEAR_MS ? monthOf(period) : period;
  }

  endsBy(period: string, timeMs: number): boolean {
    return period !== OTHER && this.span(period).toMs <= timeMs;
  }

  /** The times that the period's index may hold. */
  span(period: string): Span {
    if (period === OTHER) return ALL_TIME;
    const { first, next } = daysOf(period);
    return { fromMs: this.zone.startOf(first), toMs: this.zone.startOf(next) };
  }
}

/** Gives the day whose span holds a time. Where clocks change across midnight, that is not always the day on the clock. */
export function dayFinder(zone: Zone): (timeMs: number) => number {
  let [day, fromMs, toMs] = [0, 0, 0];
  return (timeMs) => {
    if (timeMs >= fromMs && timeMs < toMs) return day;
    day = zone.dayOf(timeMs);
    if (timeMs < zone.startOf(day)) day--;
    else if (timeMs >= zone.startOf(day + 1)) day++;
    [fromMs, toMs] = [zone.startOf(day), zone.startOf(day + 1)];
    return day;
  };
}

function daysOf(period: string): { first: number; next: number } {
  const date = new Date(period);
  const first = date.getTime() / DAY_MS;
  return { first, next: period.length > 7 ? first + 1 : date.setUTCMonth(date.getUTCMonth() + 1) / DAY_MS };
}
