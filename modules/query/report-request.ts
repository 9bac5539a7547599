import { z } from "zod";
import type { Zone } from "../calendar/mod.ts";
import type { Period, Report } from "../model/mod.ts";
import { QueryError } from "./errors.ts";
import { relativeSpan, type Span, spanOf } from "./periods.ts";
import { parseWith } from "./schema.ts";

const COMMON = {
  date: z.string().optional(),
  from: z.string().optional(),
  to: z.string().optional(),
  limit: z.coerce.number("must be a whole number").int().nonnegative().optional(),
};

export interface ReportRequest {
  readonly params: Record<string, unknown>;
  periodOf(days: number): Period;
  readonly limit: number | undefined;
}

/** Reads a report's query string. A misspelt parameter is an error, since ignoring it would answer another question. */
export function readReportRequest(
  report: Pick<Report, "params" | "limit">,
  given: Readonly<Record<string, string | undefined>>,
  zone: Zone,
  nowMs: number,
): ReportRequest {
  const shape = { ...report.params, ...COMMON };
  // A form sends its blank fields, and a browser's cache buster is named _.
  const filled = Object.fromEntries(
    Object.entries(given).filter(([name, value]) => value !== "" && name !== "_"),
  );
  const { date, from, to, limit, ...params } = parseWith(z.strictObject(shape), filled, "invalid_parameter", [
    ...new Set(Object.keys(shape)).add("format"),
  ]);
  const span = (name: string, value: string): Span =>
    spanOf(value, zone) ??
    relativeSpan(value, zone, nowMs) ??
    refuse(`${name} must be a date such as 2020-12-04, a time or epoch milliseconds, got "${value}"`);

  if (date !== undefined && (from ?? to) !== undefined) refuse("give either date, or from and to");
  if (from === undefined && to !== undefined) refuse("to needs a from");
  const last = span(to === undefined ? "date" : "to", to ?? date ?? "today");
  const first = from === undefined ? undefined : span("from", from);
  const toMs = to === undefined ? zone.startOf(zone.dayOf(last.toMs - 1) + 1) : last.toMs;
  if (first && first.fromMs >= toMs) refuse(`from, ${from}, is after to, ${to ?? "today"}`);

  const periodOf = (days: number): Period => {
    const fromMs = first?.fromMs ?? zone.startOf(zone.dayOf(last.fromMs) - days + 1);
    return { fromMs, toMs, dateRange: [new Date(fromMs).toISOString(), new Date(toMs - 1).toISOString()] };
  };
  return { params, periodOf, limit: limit ?? report.limit };
}

function refuse(problem: string): never {
  throw new QueryError("invalid_parameter", `Cannot read the parameters: ${problem.slice(0, 300)}`);
}
