import { expect, test } from "bun:test";
import { randomFrom, times } from "../../../test/exactness/random.ts";
import { Zone } from "../../calendar/mod.ts";
import { inShortLists, Names } from "./names.ts";
import { dayFinder, Periods } from "./periods.ts";

const NOW_MS = Date.parse("2024-06-15");

test("random times get few indices, and still the present and a real backfill get theirs", () => {
  const periods = new Periods("day", new Zone("UTC"), () => NOW_MS);
  const { between } = randomFrom(1);
  const existing = new Map();
  for (const day of times(20_000, () => between(0, 50_000))) {
    const period = periods.of(day, existing);
    if (!existing.has(period) && periods.earnsIndex("t", period, 1, existing.size)) existing.set(period, 1);
  }
  expect(existing.size).toBeWithin(62, 68);
  const earns = (period, rows) => periods.earnsIndex("t", period, rows, existing.size);
  expect([earns("2024-06-15", 1), earns("2019-01-01", 6000), earns("2019-01-01", 6000)]).toEqual([
    true,
    false,
    true,
  ]);
});

test("a time is within the span of its period, even where the clocks go back across midnight", () => {
  const zone = new Zone("America/St_Johns");
  const [periods, dayAt] = [new Periods("day", zone, () => NOW_MS), dayFinder(zone)];
  for (const timeMs of times(200, (minutes) => Date.parse("2006-10-29T01:00Z") + (199 - minutes) * 60_000)) {
    const { fromMs, toMs } = periods.span(periods.of(dayAt(timeMs), new Map()));
    expect(timeMs).toBeWithin(fromMs, toMs);
  }
});

test("a long list of indices never makes a request's first line too long", () => {
  const names = new Names("shop", "g1");
  const days = times(500, (at) => `day-${at}`);
  expect(names.covering("t", days.slice(0, 2))).toBe("shop.t.g1.day-0,shop.t.g1.day-1");
  expect(names.covering("t", days)).toBe("shop.t.g1.*");
  const indices = days.map((day) => names.index("t", day));
  expect(inShortLists(indices).flat()).toEqual(indices);
  for (const list of inShortLists(indices)) expect(encodeURIComponent(list).length).toBeLessThan(4000);
});
