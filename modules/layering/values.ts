// Cleansing: each way that a source may write a value becomes the one stored form.
import { DAY_MS, parseTime, TIME_MAX_MS, TIME_MIN_MS, type Zone } from "../calendar/mod.ts";
import { BadRecord, base64Decimal, type Dialect, isDigits, show } from "../ingestion/mod.ts";
import type { Column, ColumnKind, Value } from "../model/mod.ts";
import { toUnits } from "../rows/mod.ts";

/** Reads a value that is neither null nor absent. */
export type ValueReader = (value: unknown, dialect: Dialect) => Value;

/** Thrown when `JSON.parse` may have rounded a number that matters, so that the record is parsed again. */
export const LOST_DIGITS = new Error("A number has more digits than a double holds");

const ID_LENGTH_MAX = 512;
/** Short enough for a double to hold its digits. */
const PLAIN_NUMERAL = /^-?\d{1,11}(?:\.\d{1,4})?$/;
const PLAIN_ID = /^\w{1,64}$/;

type Refuse = (requirement: string, value: unknown) => never;
type ReaderMaker = (refuse: Refuse, column: Column, zone: Zone) => ValueReader;

export function valueReader(field: string, column: Column, zone: Zone): ValueReader {
  const refuse: Refuse = (requirement, value) => {
    throw new BadRecord(`${field} must be ${requirement}, got ${show(value)}`);
  };
  return READERS[column.type.kind](refuse, column, zone);
}

const SMALL_INTEGER = 'typeof value === "number" && (value | 0) === value';

/** Source for the usual case, in which the variable `value` needs no reader: a test, and what it then becomes. */
export const SHORTCUTS: Partial<Record<ColumnKind, readonly [test: string, result: string]>> = {
  text: [`typeof value === "string" || ${SMALL_INTEGER}`, '"" + value'],
  id: [SMALL_INTEGER, '"" + value'],
  integer: [SMALL_INTEGER, "value | 0"],
  flag: ['value === "0" || value === "1"', 'value === "1"'],
  time: ["Number.isInteger(value) && value >= 1e10 && value < 1e14 && !dialect.countsWallClock", "value"],
};

/** A scalar as it was written, or null for anything else. */
function written(value: unknown): string | null {
  if (typeof value === "string") return value.trim();
  if (typeof value === "number") {
    if (Math.abs(value) > Number.MAX_SAFE_INTEGER) throw LOST_DIGITS;
    return String(value);
  }
  return isDigits(value) ? value.rawJSON : null;
}

const textReader: ReaderMaker = (refuse) => (value) => {
  if (typeof value === "string") return value;
  return typeof value === "boolean" ? String(value) : (written(value) ?? refuse("text", value));
};

const idReader: ReaderMaker = (refuse) => (value) => {
  if (typeof value === "string" && PLAIN_ID.test(value)) return value;
  const id = written(value) ?? refuse("an id", value);
  if (id.length > ID_LENGTH_MAX) return refuse(`an id of at most ${ID_LENGTH_MAX} characters`, value);
  if (!id.includes(".")) return id === "" ? null : id;
  // Spreadsheets and data frames turn ids into floats.
  if (/^\d\.\d+e\+\d+$/i.test(id)) return refuse("an id with all its digits", value);
  return id.replace(/^(\d+)\.0+$/, "$1");
};

const numberReader: ReaderMaker = (refuse, { type, reading }) => {
  const scale = type.scale ?? 0;
  const sourceScale = reading.sourceScale ?? scale;
  const factor = 10 ** scale;
  const kind = type.kind === "decimal" ? "a decimal" : "a whole number";
  const requirements = {
    "not a number": kind,
    "too fine": type.kind === "decimal" ? `a decimal of at most ${scale} places` : kind,
    "too large": `${kind} below ${Math.floor(Number.MAX_SAFE_INTEGER / factor)}`,
  };
  return (value, dialect) => {
    const isPlain = typeof value === "string" && !dialect.base64Decimals && PLAIN_NUMERAL.test(value);
    if (isPlain || typeof value === "number") {
      const units = Math.round(+value * factor);
      if (Math.abs(units) < 1e15 && units / factor === +value) return units || 0;
      if (!isPlain && String(value).length > 15) throw LOST_DIGITS;
    }
    let numeral = written(value) ?? refuse(kind, value);
    if (numeral === "") return null;
    // Debezium's strings have a point unless the scale is 0, and then digits alone would be negative as base64.
    if (type.kind === "decimal" && dialect.base64Decimals && typeof value === "string") {
      if (sourceScale > 0 || !/^\d+$/.test(numeral)) numeral = base64Decimal(numeral, sourceScale) ?? numeral;
    }
    const units = toUnits(numeral, scale);
    return typeof units === "number" ? units : refuse(requirements[units], value);
  };
};

const FLAGS = new Map<unknown, boolean | null>([
  ["", null],
  ...["1", "true", "yes", "y"].map((word) => [word, true] as const),
  ...["0", "false", "no", "n"].map((word) => [word, false] as const),
]);

const flagReader: ReaderMaker = (refuse) => (value) => {
  const flag = typeof value === "boolean" ? value : FLAGS.get(written(value)?.toLowerCase());
  return flag === undefined ? refuse("0, 1, true or false", value) : flag;
};

/** MySQL's stand-ins for no date, such as 0000-00-00 and 1985-00-00. */
const ZERO_DATE = /^(?:$|0000-|\d{4}-00-|\d{4}-\d\d-00)/;
const A_TIME = "a time such as 2020-12-04 23:28:49";

const timeReader: ReaderMaker = (refuse, { reading }, zone) => {
  const fromCount = (count: number, dialect: Dialect): number | null => {
    if (!dialect.countsWallClock) {
      // These would be days of early 1970, and are far more likely to be seconds of our own time.
      if (count >= 1e9 && count < 1e10) refuse("in epoch milliseconds, not seconds", count);
      return inRange(count, count);
    }
    if (count === 0) return null;
    const perMs = Math.abs(count) > TIME_MAX_MS * 1e3 ? 1e6 : Math.abs(count) > TIME_MAX_MS ? 1e3 : 1;
    const ms = inRange(count / perMs, count);
    return reading.instant ? ms : zone.fromWallClock(ms);
  };
  const inRange = (ms: number, value: unknown): number =>
    ms >= TIME_MIN_MS && ms <= TIME_MAX_MS ? Math.floor(ms) : refuse("a time in the years 1 to 9999", value);

  return (value, dialect) => {
    if (typeof value === "number") return fromCount(value, dialect);
    const text = written(value) ?? refuse(A_TIME, value);
    const time = parseTime(text);
    if (!time) {
      if (/^\d{10,}$/.test(text)) return fromCount(Number(text), dialect);
      return ZERO_DATE.test(text) ? null : refuse(A_TIME, value);
    }
    if (reading.instant && dialect.utcTimestamps) return inRange(time.wallMs - (time.offsetMs ?? 0), value);
    if (!dialect.countsWallClock || !text.endsWith("Z")) return inRange(zone.resolve(time), value);
    return fromCount(time.wallMs, dialect);
  };
};

const dateReader: ReaderMaker = (refuse) => (value, dialect) => {
  if (dialect.countsWallClock && Number.isInteger(value) && Math.abs(Number(value)) < 3e6)
    return Number(value);
  const text = written(value) ?? "?";
  const time = parseTime(text.replace(/Z$/, ""));
  if (time) return Math.floor(time.wallMs / DAY_MS);
  return ZERO_DATE.test(text) ? null : refuse("a date such as 1985-11-23", value);
};

const READERS: Record<ColumnKind, ReaderMaker> = {
  id: idReader,
  text: textReader,
  integer: numberReader,
  decimal: numberReader,
  flag: flagReader,
  time: timeReader,
  date: dateReader,
  hash: (refuse) => (value) => refuse("left to Freshet", value),
};
