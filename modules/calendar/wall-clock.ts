export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** The times that can be written with a four-digit year in any zone. */
export const TIME_MIN_MS = Date.parse("0001-01-02T00:00:00Z");
export const TIME_MAX_MS = Date.parse("9999-12-31T23:59:59.999Z") + 14 * HOUR_MS;

/** A date and time as written. */
export interface WrittenTime {
  /** The wall clock, counted as if it were UTC. */
  readonly wallMs: number;
  readonly offsetMs: number | null;
  /** The length of the last unit written: a day for a bare date. */
  readonly unitMs: number;
}

const WRITTEN =
  /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ](\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?(?:(Z|UTC)|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)?)?$/i;

/** Reads a year-first date with an optional time and offset. Null if it is anything else, or no real date. */
export function parseTime(text: string): WrittenTime | null {
  const usual = parseDateTime(text);
  if (usual !== null) return { wallMs: usual, offsetMs: null, unitMs: SECOND_MS };
  const match = WRITTEN.exec(text);
  if (!match) return null;
  const [, year, month, day, hour, minute, second, fraction, utc, sign, offsetHours, offsetMinutes] = match;
  const dateMs = midnightOf(Number(year), Number(month), Number(day));
  const [hours, minutes, seconds] = [Number(hour ?? 0), Number(minute ?? 0), Number(second ?? 0)];
  if (dateMs === null || hours > 23 || minutes > 59 || seconds > 59) return null;
  const millis = fraction ? Number(fraction.padEnd(3, "0").slice(0, 3)) : 0;
  const offsetMs = sign ? Number(offsetHours) * HOUR_MS + Number(offsetMinutes ?? 0) * MINUTE_MS : 0;
  return {
    wallMs: dateMs + hours * HOUR_MS + minutes * MINUTE_MS + seconds * SECOND_MS + millis,
    offsetMs: utc || sign ? (sign === "-" ? -offsetMs : offsetMs) : null,
    unitMs: fraction ? 1 : second ? SECOND_MS : hour ? MINUTE_MS : DAY_MS,
  };
}

const [DASH, SPACE, COLON] = [45, 32, 58];

/** The last date that `parseDateTime` read, as the number of its digits. A stream's times mostly fall on the same one. */
let lastDate = { digits: 1970_01_01, ms: 0 };

/** MySQL's own `2020-12-04 23:28:49`, which is nearly every time that comes, without a regular expression. */
function parseDateTime(text: string): number | null {
  if (text.length !== 19 || text.charCodeAt(4) !== DASH || text.charCodeAt(7) !== DASH) return null;
  if (text.charCodeAt(10) !== SPACE || text.charCodeAt(13) !== COLON || text.charCodeAt(16) !== COLON)
    return null;
  const digits =
    1e6 * twoDigits(text, 0) + 1e4 * twoDigits(text, 2) + 100 * twoDigits(text, 5) + twoDigits(text, 8);
  if (digits !== lastDate.digits) {
    const date = parseTime(text.slice(0, 10));
    if (date?.unitMs !== DAY_MS) return null;
    lastDate = { digits, ms: date.wallMs };
  }
  const hours = twoDigits(text, 11);
  const minutes = twoDigits(text, 14);
  const seconds = twoDigits(text, 17);
  if (!(hours < 24 && minutes < 60 && seconds < 60)) return null;
  return lastDate.ms + hours * HOUR_MS + minutes * MINUTE_MS + seconds * SECOND_MS;
}

function twoDigits(text: string, at: number): number {
  const tens = text.charCodeAt(at) - 48;
  const ones = text.charCodeAt(at + 1) - 48;
  return tens >= 0 && tens <= 9 && ones >= 0 && ones <= 9 ? tens * 10 + ones : NaN;
}

export function formatDate(day: number): string {
  return new Date(day * DAY_MS).toISOString().slice(0, -14);
}

function midnightOf(year: number, month: number, day: number): number | null {
  // Date.UTC reads the years 0 to 99 as 19xx, and the calendar repeats every 400 years.
  const cycleMs = 146_097 * DAY_MS;
  const ms = Date.UTC(year + 400, month - 1, day);
  const real = month >= 1 && month <= 12 && day >= 1 && (day <= 28 || ms < Date.UTC(year + 400, month, 1));
  return real ? ms - cycleMs : null;
}
