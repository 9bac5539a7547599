// Time grains as arithmetic on epoch milliseconds. The zone's rules come from this process, so every
// sink agrees on where a day begins, whatever zone database it was built with.
import { DAY_MS, type Zone } from "../../calendar/mod.ts";
import type { Grain } from "../../model/mod.ts";
import { CLOCK_GRAINS, type Span } from "../../query/mod.ts";
import type { SqlDialect } from "./dialect.ts";

/** SQL divides towards zero, so times are first moved past the epoch. */
const SHIFT_DAYS = 100_000_000;

/** For a grain below a day, the period's start. For the others, its first day: see `periodStart`. */
export function periodSql(time: string, grain: Grain, zone: Zone, span: Span, dialect: SqlDialect): string {
  const offsets = zone.offsets(span.fromMs, span.toMs);
  const offset = offsets.length > 1 ? dialect.offsetAt(time, offsets) : `(${offsets[0]?.offsetMs})`;
  const local = `(${time} + ${offset} + ${SHIFT_DAYS * DAY_MS})`;
  const unitMs = CLOCK_GRAINS[grain];
  if (unitMs) return `(${time} - ${local} % ${unitMs})`;
  const day = `(${dialect.divide(local, DAY_MS)} - ${SHIFT_DAYS})`;
  return grain === "day" ? day : dialect.firstDayOf(grain as "week", day);
}

export function periodStart(value: number, grain: Grain, zone: Zone): number {
  return grain in CLOCK_GRAINS ? value : zone.startOf(value);
}
