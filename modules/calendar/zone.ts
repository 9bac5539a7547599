import type { Calendar } from "../model/mod.ts";
import { DAY_MS, MINUTE_MS, SECOND_MS, type WrittenTime } from "./wall-clock.ts";

const CACHED_DAYS_MAX = 50_000;

export interface OffsetPeriod {
  readonly fromMs: number;
  readonly offsetMs: number;
}

/** A time zone. Temporal knows the rules; this caches its offsets by day, as each row asks for one. */
export class Zone implements Calendar {
  readonly timezone: string;
  /** Null for a day on which the offset changes. */
  readonly #offsets = new Map<number, number | null>();
  readonly #numerals = new Map<number, number>();
  readonly #periods: OffsetPeriod[] = [];

  /** Throws a RangeError for a name that is not in the IANA database. */
  constructor(timezone: string) {
    this.timezone = new Temporal.ZonedDateTime(0n, timezone).timeZoneId;
  }

  at(timeMs: number): Temporal.ZonedDateTime {
    return Temporal.Instant.fromEpochMilliseconds(timeMs).toZonedDateTimeISO(this.timezone);
  }

  offsetAt(timeMs: number): number {
    return this.#steadyOffset(timeMs) ?? this.at(timeMs).offsetNanoseconds / 1e6;
  }

  /** Each offset that the zone has between two times, and when it takes effect. Only 1960 to 2100 are known. */
  offsets(fromMs = -Infinity, toMs = Infinity): readonly OffsetPeriod[] {
    const all = this.#periods;
    let time = all.length > 0 ? null : this.at(Date.UTC(1960, 0));
    for (; time && time.year < 2100; time = time.getTimeZoneTransition("next"))
      all.push({ fromMs: time.epochMilliseconds, offsetMs: time.offsetNanoseconds / 1e6 });
    const first = all.findLastIndex((period, at) => at === 0 || period.fromMs <= fromMs);
    return all.filter((period, at) => at === first || (at > first && period.fromMs < toMs));
  }

  /** The moment that a wall clock shows this. In an hour that happens twice, the first. */
  fromWallClock(wallMs: number): number {
    const offsetMs = this.#steadyOffset(wallMs);
    if (offsetMs !== null) return wallMs - offsetMs;
    const wall = Temporal.Instant.fromEpochMilliseconds(wallMs).toZonedDateTimeISO("UTC").toPlainDateTime();
    return wall.toZonedDateTime(this.timezone).epochMilliseconds;
  }

  resolve({ wallMs, offsetMs }: WrittenTime): number {
    return offsetMs === null ? this.fromWallClock(wallMs) : wallMs - offsetMs;
  }

  dayOf(timeMs: number): number {
    return Math.floor((timeMs + this.offsetAt(timeMs)) / DAY_MS);
  }

  startOf(day: number): number {
    return this.fromWallClock(day * DAY_MS);
  }

  yearsBetween(fromDay: number, toDay: number): number {
    if (this.#numerals.size >= CACHED_DAYS_MAX) this.#numerals.clear();
    const from = this.#numerals.getOrInsertComputed(fromDay, numeralOf);
    return Math.floor((this.#numerals.getOrInsertComputed(toDay, numeralOf) - from) / 10_000);
  }

  /** ISO 8601 with this zone's offset, and with milliseconds only where there are any. */
  format(timeMs: number): string {
    const minutes = Math.round(this.offsetAt(timeMs) / MINUTE_MS);
    const wall = new Date(timeMs + minutes * MINUTE_MS).toISOString();
    const offset = new Date(Math.abs(minutes) * MINUTE_MS).toISOString().slice(11, 16);
    return `${wall.slice(0, timeMs % SECOND_MS === 0 ? -5 : -1)}${minutes < 0 ? "-" : "+"}${offset}`;
  }

  /** The offset, if it holds from the day before this time until the day after. */
  #steadyOffset(timeMs: number): number | null {
    const day = Math.floor(timeMs / DAY_MS);
    const known = this.#offsets.get(day);
    if (known !== undefined) return known;
    if (this.#offsets.size >= CACHED_DAYS_MAX) this.#offsets.clear();
    const before = this.at((day - 1) * DAY_MS).offsetNanoseconds;
    const steady = before === this.at((day + 2) * DAY_MS).offsetNanoseconds ? before / 1e6 : null;
    this.#offsets.set(day, steady);
    return steady;
  }
}

/** A day as a number in which the year, the month and the day have places of their own. */
function numeralOf(day: number): number {
  const date = new Date(day * DAY_MS);
  return date.getUTCFullYear() * 10_000 + date.getUTCMonth() * 100 + date.getUTCDate();
}
