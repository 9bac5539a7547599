// Arithmetic on the periods of an answer, whose starts are ISO times with an offset, or dates.
import { addDays } from "../client/days.ts";

const GRAIN_MS: Record<string, number> = { second: 1000, minute: 60_000, hour: 3_600_000 };
const GRAIN_MONTHS: Record<string, number> = { month: 1, quarter: 3, year: 12 };
const FILLED_MAX = 5000;

/** It keeps the offset of `start`. */
function nextStart(start: string, grain: string): string {
  const wall = new Date(start.length > 10 ? `${start.slice(0, 19)}Z` : start);
  wall.setUTCMonth(
    wall.getUTCMonth() + (GRAIN_MONTHS[grain] ?? 0),
    wall.getUTCDate() + ({ week: 7, day: 1 }[grain] ?? 0),
  );
  const next = new Date(wall.getTime() + (GRAIN_MS[grain] ?? 0)).toISOString();
  return next.slice(0, Math.min(19, start.length)) + start.slice(19);
}

/** Both ends of the period, as a query's `dateRange` takes them. */
export function periodAt(start: string, grain: string): [string, string] {
  const next = nextStart(start, grain);
  if (grain in GRAIN_MS) return [start, new Date(Date.parse(next) - 1).toISOString()];
  return [start.slice(0, 10), addDays(next.slice(0, 10), -1)];
}

/** An answer leaves out periods with no rows, and a chart must not. */
export function withGaps(starts: readonly string[], grain: string): readonly string[] {
  // Clocks change, so days are compared by date, and hours by instant.
  const place = (start: string): number => Date.parse(grain in GRAIN_MS ? start : start.slice(0, 10));
  const all: string[] = [];
  for (const start of starts) {
    const last = all.at(-1);
    for (
      let gap = last && nextStart(last, grain);
      gap && place(gap) < place(start);
      gap = nextStart(gap, grain)
    ) {
      if (all.push(gap) > FILLED_MAX) return starts;
    }
    all.push(start);
  }
  return all;
}
