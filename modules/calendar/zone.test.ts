import { describe, expect, test } from "bun:test";
import { randomFrom } from "../../test/exactness/random.ts";
import { DAY_MS, formatDate, HOUR_MS, MINUTE_MS, parseTime, SECOND_MS, Zone } from "./mod.ts";

const newYork = new Zone("America/New_York");
const day = (date) => Date.parse(date) / DAY_MS;
const read = (text, zone = newYork) => zone.format(zone.resolve(parseTime(text)));

describe("parsing", () => {
  test.each([
    ["2020-12-04 23:28:49", "2020-12-04T23:28:49Z", null, SECOND_MS],
    ["2020-12-04", "2020-12-04T00:00Z", null, DAY_MS],
    ["2020/2/9 3:05", "2020-02-09T03:05Z", null, MINUTE_MS],
    ["2024.02.29T00:00:00,5", "2024-02-29T00:00:00.500Z", null, 1],
    ["2020-12-04T23:28:49.123999999Z", "2020-12-04T23:28:49.123Z", 0, 1],
    ["2020-12-04 23:28:49 UTC", "2020-12-04T23:28:49Z", 0, SECOND_MS],
    ["2020-12-04T23:28:49+08", "2020-12-04T23:28:49Z", 8 * HOUR_MS, SECOND_MS],
    ["2020-12-04T23:28-03:30", "2020-12-04T23:28Z", -3.5 * HOUR_MS, MINUTE_MS],
    ["0099-01-01 00:00:00", "0099-01-01T00:00Z", null, SECOND_MS],
  ])("%s is read", (text, wall, offsetMs, unitMs) => {
    expect(parseTime(text)).toEqual({ wallMs: Date.parse(wall), offsetMs, unitMs });
  });

  test.each([
    ...["", "04/12/2020", "0000-00-00", "2020-13-01", "2023-02-29", "1900-02-29", "2020-04-31 00:00:00"],
    ...["2020-12-04 24:00:00", "2020-12-04 23:60:00", "2020-12-04T23:59:60", "2020-12-04 2x:00:00"],
    ...["2020-12-04 23:28:49 or so", "2020-12-04T23:28:49+99:99"],
  ])("%j is no time", (text) => expect(parseTime(text)).toBeNull());

  test("a written offset outranks the zone", () => {
    expect(read("2024-07-01 12:00:00")).toBe("2024-07-01T12:00:00-04:00");
    expect(read("2024-07-01 12:00:00.25+08:00")).toBe("2024-07-01T00:00:00.250-04:00");
  });

  test("a zone has its canonical spelling, and must exist", () => {
    expect(new Zone("asia/shanghai").timezone).toBe("Asia/Shanghai");
    expect(() => new Zone("Asia/Atlantis")).toThrow(RangeError);
  });
});

describe("daylight saving", () => {
  test("an hour that happens twice is the first, and one that is skipped moves forward", () => {
    expect(read("2024-11-03 01:30:00")).toBe("2024-11-03T01:30:00-04:00");
    expect(read("2024-03-10 02:30:00")).toBe("2024-03-10T03:30:00-04:00");
  });

  test("a day lasts 23, 24 or 25 hours", () => {
    const hours = (date) => (newYork.startOf(day(date) + 1) - newYork.startOf(day(date))) / HOUR_MS;
    expect(["2024-03-10", "2024-03-11", "2024-11-03"].map(hours)).toEqual([23, 24, 25]);
  });

  test("a day with no midnight begins at one", () => {
    const zone = new Zone("America/Sao_Paulo");
    expect(zone.format(zone.startOf(day("2018-11-04")))).toBe("2018-11-04T01:00:00-02:00");
  });

  test.each(["America/New_York", "Australia/Lord_Howe", "Pacific/Apia", "Asia/Shanghai"])(
    "the cached offsets of %s agree with Temporal around every change",
    (name) => {
      const [zone, { between }] = [new Zone(name), randomFrom(1)];
      for (const { fromMs } of zone.offsets()) {
        for (const timeMs of [fromMs - 1, fromMs, fromMs + between(-2 * DAY_MS, 2 * DAY_MS)]) {
          const time = zone.at(timeMs);
          const wall = time.toPlainDateTime();
          expect(formatDate(zone.dayOf(timeMs))).toBe(`${time.toPlainDate()}`);
          expect(zone.fromWallClock(Date.parse(`${wall}Z`))).toBe(
            wall.toZonedDateTime(name).epochMilliseconds,
          );
        }
      }
    },
  );
});

test.each([
  ["2000-02-29", "2001-02-28", 0],
  ["2000-02-29", "2001-03-01", 1],
  ["2000-02-29", "2004-02-28", 3],
  ["2000-02-29", "2004-02-29", 4],
  ["1999-03-01", "2000-02-29", 0],
  ["1965-12-31", "2024-12-30", 58],
  ["1965-12-31", "2024-12-31", 59],
])("someone born on %s is, on %s, aged %d", (born, today, years) => {
  expect(newYork.yearsBetween(day(born), day(today))).toBe(years);
});
