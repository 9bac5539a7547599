export type DateOrder = "dmy" | "mdy" | "ymd";

const MONTHS = "january february march april may june july august september october november december".split(
  " ",
);
/** A year of two digits is in the hundred that begin here. */
const CENTURY_START = 1950;

const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /i;
const PART = String.raw`(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?`;
const BETWEEN = "[-/., 年月]{1,3}";
const DATE = new RegExp(`^${PART}${BETWEEN}${PART}${BETWEEN}(\\d{1,4})(?![\\d:])[日.]?`, "i");
const DIGITS_ONLY = /^((?:19|20)\d\d)(\d\d)(\d\d)(?:[T ]?(\d\d)(\d\d)(\d\d)(Z)?)?$/;
const TIME =
  /^(?:T|,? *(?:at )?)(上午|下午)? ?(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?:([ap])\.?m\.?)? ?(?:(?:GMT|UTC)(?=[-+]))?(.*)$/i;
/** `14h05`, `14时05分30秒` and `14:05 Uhr`. */
const SPOKEN_TIME = /(?<=\d)(?:[h时時点](\d\d?)分?(?:(\d\d?)秒)?| Uhr)$/;

/** A date and any time, with the year first, for each order of day, month and year under which it is one. */
export function dateReadings(cell: string): Map<DateOrder | null, string> {
  const shown = cell.normalize("NFKC").replace(WEEKDAY, "").replace(DIGITS_ONLY, spelledOut);
  const [date = "", first = "", second = "", third = ""] = DATE.exec(shown) ?? [];
  const time = timeOf(shown.slice(date.length).replace(SPOKEN_TIME, withColons));
  const readings = new Map<DateOrder | null, string>();
  if (date === "" || time === null) return readings;
  // A whole year at the front, or a month in words, says nothing of the file's other dates.
  const isPlain = /^\d{4}$/.test(first) || /[a-z年]/i.test(date);
  const orders = {
    dmy: [third, second, first],
    mdy: [third, first, second],
    ymd: [first, second, third],
  };
  for (const order of date.includes("年") ? (["ymd"] as const) : (["dmy", "mdy", "ymd"] as const)) {
    const day = dayOf(orders[order]);
    if (day !== null) readings.set(isPlain ? null : order, day + time);
    if (day !== null && isPlain) break;
  }
  return readings;
}

function spelledOut(
  _: string,
  ...[year, month, day, hour, minute, second, utc]: (string | undefined)[]
): string {
  return `${year}-${month}-${day}${hour ? ` ${hour}:${minute}:${second}${utc ?? ""}` : ""}`;
}

function withColons(_: string, minute?: string, second = "0"): string {
  return minute ? `:${twoDigits(Number(minute))}:${twoDigits(Number(second))}` : "";
}

function dayOf([year = "", month = "", day = ""]: readonly string[]): string | null {
  if (!/^(\d\d){1,2}$/.test(year) || !/^\d\d?$/.test(day) || /^\d{3}/.test(month)) return null;
  const fullYear =
    year.length === 4 ? Number(year) : CENTURY_START + ((Number(year) + 2000 - CENTURY_START) % 100);
  const number = Number(month) || MONTHS.findIndex((name) => name.startsWith(month.toLowerCase())) + 1;
  const daysInMonth = new Date(Date.UTC(fullYear, number, 0)).getUTCDate();
  if (number < 1 || number > 12 || Number(day) < 1 || Number(day) > daysInMonth) return null;
  return `${`${fullYear}`.padStart(4, "0")}-${twoDigits(number)}-${twoDigits(Number(day))}`;
}

/** On a 24-hour clock, with its leading space. Null if it is no time. */
function timeOf(text: string): string | null {
  if (text === "") return "";
  const [, chineseHalf, hour, rest = "", half, offset = ""] = TIME.exec(text) ?? [];
  if (hour === undefined) return null;
  const isAfternoon = chineseHalf === "下午" || half?.toLowerCase() === "p";
  const hours =
    (chineseHalf ?? half) && Number(hour) <= 12 ? (Number(hour) % 12) + (isAfternoon ? 12 : 0) : Number(hour);
  return ` ${twoDigits(hours)}${rest.length === 3 ? `${rest}:00` : rest}${offset.replace(/^GMT$/i, "Z")}`;
}

const twoDigits = (count: number): string => `${count}`.padStart(2, "0");
