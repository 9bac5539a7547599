// The API of gmall's publisher, for the front ends that were written against it, shows stored values like this.
import type { ReportContext, Value } from "../../../model/mod.ts";

export const yuan = (cents: Value = 0): number => Number(cents) / 100;

/** As `2020-12-04 23:00:00`. */
export function wallClock({ calendar }: ReportContext<unknown>, timeMs: Value = 0): string {
  const time = Temporal.Instant.fromEpochMilliseconds(Number(timeMs)).toZonedDateTimeISO(calendar.timezone);
  return time.toPlainDateTime().toString({ smallestUnit: "second" }).replace("T", " ");
}
