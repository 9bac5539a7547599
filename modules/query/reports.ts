import type { Zone } from "../calendar/mod.ts";
import { type Query, type Report, ReportError, type Row } from "../model/mod.ts";
import type { Answer } from "./answers.ts";
import { QueryError } from "./errors.ts";
import { readReportRequest } from "./report-request.ts";

export interface ReportParts {
  readonly zone: Zone;
  readonly nowMs: number;
  ask(query: Query): Promise<Answer<Row>>;
}

export async function runReport(
  report: Report,
  given: Record<string, string>,
  parts: ReportParts,
): Promise<Answer> {
  const { zone } = parts;
  const { params, period, limit } = readReportRequest(report, given, zone, parts.nowMs);
  const origins = new Set<string>();
  const ask = async (query: Query): Promise<Row[]> => {
    const answer = await parts.ask(query);
    for (const origin of answer.origins) origins.add(origin);
    const names = Object.keys(answer.columns).map(
      (name) => [name.slice(name.indexOf(".") + 1), name] as const,
    );
    return answer.rows.map((row) =>
      Object.fromEntries(names.map(([short, name]) => [short, row[name] ?? null])),
    );
  };
  const rows = await report.run({ params, period, limit, calendar: zone, ask }).catch((error: unknown) => {
    throw error instanceof ReportError ? new QueryError("invalid_parameter", error.message) : error;
  });
  const columns = typeof report.columns === "function" ? report.columns(params) : report.columns;
  return {
    columns: Object.fromEntries(Object.entries(columns).map(([name, { type }]) => [name, type])),
    rows: rows.slice(0, limit),
    zone,
    origins: [...origins],
    meta: { from: zone.format(period.fromMs), to: zone.format(period.toMs - 1) },
  };
}
