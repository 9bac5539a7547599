import type { Zone } from "../calendar/mod.ts";
import {
  type BareReport,
  type Period,
  type Query,
  type Report,
  type ReportContext,
  ReportError,
  type Row,
} from "../model/mod.ts";
import type { Answer } from "./answers.ts";
import { QueryError } from "./errors.ts";
import { highlighter } from "./highlight.ts";
import { readReportRequest } from "./report-request.ts";

export interface ReportParts {
  readonly zone: Zone;
  readonly nowMs: number;
  ask(query: Query): Promise<Answer>;
}

export async function runReport(
  report: Report,
  given: Record<string, string>,
  parts: ReportParts,
): Promise<Answer> {
  const { zone } = parts;
  const { result, context, origins, fromMs } = await run(report, given, parts);
  const columns = typeof report.columns === "function" ? report.columns(context.params) : report.columns;
  return {
    columns: Object.fromEntries(Object.entries(columns).map(([name, { type }]) => [name, type])),
    rows: result.slice(0, context.limit),
    zone,
    origins,
    meta: { from: zone.format(fromMs), to: zone.format(context.period.toMs - 1) },
  };
}

export function runBareReport(
  report: BareReport,
  given: Record<string, string | undefined>,
  parts: ReportParts,
): Promise<Run<unknown>> {
  const known = Object.entries(given).filter(([name]) => Object.hasOwn(report.params ?? {}, name));
  return run(report, { ...Object.fromEntries(known), date: given[report.dateParam ?? "date"] }, parts);
}

/** An answer's rows, keyed by member name without its cube, unless two cubes' members would then share a name. */
export function shortRows({ columns, rows }: Answer): Row[] {
  const namesakes = Map.groupBy(Object.keys(columns), (name) => name.slice(name.indexOf(".") + 1));
  const names = [...namesakes].flatMap(([short, all]) =>
    all.map((name) => [all.length > 1 ? name : short, name] as const),
  );
  return rows.map(
    (row) => Object.fromEntries(names.map(([short, name]) => [short, row[name] ?? null])) as Row,
  );
}

type Context = ReportContext<Record<string, unknown>>;

interface Run<Result> {
  readonly result: Result;
  readonly context: Context;
  readonly origins: readonly string[];
  /** The furthest that it looked back. */
  readonly fromMs: number;
}

async function run<Result>(
  report: Pick<Report, "params" | "limit" | "days"> & { run(context: Context): Promise<Result> },
  given: Record<string, string | undefined>,
  parts: ReportParts,
): Promise<Run<Result>> {
  const { params, periodOf, limit } = readReportRequest(report, given, parts.zone, parts.nowMs);
  const period = periodOf(report.days ?? 1);
  let { fromMs } = period;
  const lookingBack = (days: number): Period => {
    const longer = periodOf(days);
    fromMs = Math.min(fromMs, longer.fromMs);
    return longer;
  };
  const origins = new Set<string>();
  const ask = async (query: Query): Promise<Row[]> => {
    const answer = await parts.ask(query);
    for (const origin of answer.origins) origins.add(origin);
    return shortRows(answer);
  };
  const context = { params, period, lookingBack, limit, calendar: parts.zone, ask, highlighter };
  const result = await report.run(context).catch((error: unknown) => {
    throw error instanceof ReportError ? new QueryError("invalid_parameter", error.message) : error;
  });
  return { result, context, origins: [...origins], fromMs };
}
