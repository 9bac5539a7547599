// Time grains as arithmetic on epoch milliseconds. The zone's rules come from this process, so every
// sink agrees on where a day begins, whatever zone database it was built with.
import { DAY_MS, type Zone } from "../../calendar/mod.ts";
import type { Grain } from "../../model/mod.ts";
import { CLOCK_GRAINS } from "../../query/mod.ts";
import type { SqlDialect } from "./dialect.ts";

/** For a grain below a day, the period's start. For the others, its first day: see `periodStart`. */
export function periodSql(time: string, grain: Grain, zone: Zone, dialect: SqlDialect): string {
  const local = `(${time} + ${dialect.offsetAt(time, zone.offsets())})`;
  const into = (unitMs: number): string => `((${local} % ${unitMs} + ${unitMs}) % ${unitMs})`;
  const unitMs = CLOCK_GRAINS[grain];
  if (unitMs) return `(${time} - ${into(unitMs)})`;
  const day = dialect.divide(`(${local} - ${into(DAY_MS)})`, DAY_MS);
  return grain === "day" ? day : dialect.firstDayOf(grain as "week", day);
}

export function periodStart(value: number, grain: Grain, zone: Zone): number {
  return grain in CLOCK_GRAINS ? value : zone.startOf(value);
}
