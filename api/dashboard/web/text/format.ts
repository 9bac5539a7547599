import { language } from "../client/preferences.ts";
import { CHINESE } from "./chinese.ts";

/** The phrase in the viewer's language, with `{0}`, `{1}` filled in. */
export function t(english: string, ...values: readonly (string | number)[]): string {
  const phrase = (language.value !== "en" && CHINESE.get(english)) || english;
  return phrase.replaceAll(/\{(\d)\}/g, (_, at) => String(values[at]));
}

/** A name from the model, such as `order_lines`, as a label. */
export const titled = (name: string): string =>
  t(
    name
      .replaceAll(/[_-]+/g, " ")
      .replace(/(?<=[a-z]{3})(?=\d\b)/, " ")
      .replace(/^./, (first) => first.toUpperCase())
      .replace(/\b(id|sku|spu|os|iso)(?=s?\b)/gi, (word) => word.toUpperCase()),
  );

const formats = new Map<string, Intl.NumberFormat>();

function inFormat(value: number, options: Intl.NumberFormatOptions): string {
  const key = language.value + JSON.stringify(options);
  const format = formats.get(key) ?? new Intl.NumberFormat(language.value, options);
  formats.set(key, format);
  return format.format(value);
}

export const number = (value: number, places = 0): string =>
  inFormat(value, { minimumFractionDigits: places, maximumFractionDigits: places });
export const money = (value: number): string => number(value, 2);
export const compact = (value: number): string =>
  inFormat(value, { notation: "compact", maximumSignificantDigits: 3 });
export const percent = (share: number): string =>
  inFormat(share, { style: "percent", minimumFractionDigits: 1, maximumFractionDigits: 1 });

export function duration(seconds: number): string {
  const units = { day: 86_400, hour: 3600, minute: 60, second: 1 };
  const [unit, size] = Object.entries(units).find(([, size]) => seconds >= size) ?? ["millisecond", 0.001];
  return inFormat(seconds / size, { style: "unit", unit, maximumFractionDigits: unit === "second" ? 1 : 0 });
}

export const longDate = (day: string): string =>
  new Date(day).toLocaleDateString(language.value, { dateStyle: "full", timeZone: "UTC" });

const GRAIN_LENGTHS: Record<string, number> = {
  year: 4,
  quarter: 7,
  month: 7,
  week: 10,
  day: 10,
  hour: 16,
  minute: 16,
};

/** Answers give times in the warehouse's zone, so they need only be cut short. */
export const time = (iso: string, grain = "second"): string =>
  iso.slice(0, GRAIN_LENGTHS[grain] ?? 19).replace("T", " ");
