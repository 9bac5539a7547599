import type { Zone } from "../calendar/mod.ts";
import {
  type AnswerType,
  type Model,
  originsOf,
  type Query,
  type Report,
  ReportError,
  type ReportRow,
  type Row,
  type TableSpec,
} from "../model/mod.ts";
import { QueryError } from "./errors.ts";
import { QUERY_TIMEOUT_MS, RESULT_ROWS_MAX, RESULT_VALUES_MAX } from "./limits.ts";
import { columnsOf, leavesOf, type Plan } from "./plan.ts";
import { planQuery } from "./planner.ts";
import { readReportRequest } from "./report-request.ts";

/** Rows of stored values, and what is needed to show them. */
export interface Answer<R extends ReportRow = ReportRow> {
  readonly columns: Readonly<Record<string, AnswerType>>;
  readonly rows: readonly R[];
  readonly zone: Zone;
  /** The sources and source tables that the answer rests on. */
  readonly origins: readonly string[];
  readonly meta: Readonly<Record<string, unknown>>;
}

export interface PlanRunner {
  query(plan: Plan, signal?: AbortSignal): Promise<Row[]>;
  /** How many rows the plan would give with no limit. */
  count(plan: Plan, signal?: AbortSignal): Promise<number>;
}

/** Answers ad-hoc queries and reports, which both become plans. */
export class Answers {
  constructor(
    private readonly model: Model,
    private readonly zone: Zone,
    private readonly sink: PlanRunner,
    private readonly now: () => number,
  ) {}

  query(query: Query, abandoned: AbortSignal): Promise<Answer> {
    return withDeadline(abandoned, (signal) => this.#ask(query, signal));
  }

  async report(report: Report, given: Record<string, string>, abandoned: AbortSignal): Promise<Answer> {
    const { zone } = this;
    const { params, period, limit } = readReportRequest(report, given, zone, this.now());
    const origins = new Set<string>();
    const rows = await withDeadline(abandoned, (signal) => {
      const ask = async (query: Query): Promise<Row[]> => {
        const answer = await this.#ask(query, signal);
        for (const origin of answer.origins) origins.add(origin);
        const names = Object.keys(answer.columns).map(
          (name) => [name.slice(name.indexOf(".") + 1), name] as const,
        );
        return answer.rows.map((row) =>
          Object.fromEntries(names.map(([short, name]) => [short, row[name] ?? null])),
        );
      };
      return report.run({ params, period, limit, calendar: zone, ask });
    }).catch((error: unknown) => {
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

  async #ask(query: Query, signal: AbortSignal): Promise<Answer<Row>> {
    const { plan, columns } = planQuery(query, {
      cubes: this.model.cubes,
      zone: this.zone,
      nowMs: this.now(),
    });
    const rowsMax = Math.min(RESULT_ROWS_MAX, Math.floor(RESULT_VALUES_MAX / Object.keys(columns).length));
    const rows = await this.sink.query(
      { ...plan, limit: Math.min(plan.limit ?? Infinity, rowsMax + 1) },
      signal,
    );
    if (rows.length > rowsMax) {
      throw new QueryError(
        "result_too_large",
        `The answer has more than ${rowsMax} rows, the most for this many columns: narrow it, or page with limit and offset`,
      );
    }
    const meta = query.total ? { total: await this.sink.count(plan, signal) } : {};
    return { columns, rows, zone: plan.zone, origins: originsOfPlan(plan), meta };
  }
}

function originsOfPlan(plan: Plan): string[] {
  const inner = leavesOf(plan.where).flatMap((leaf) =>
    leaf.test === "inPlan" ? originsOfPlan(leaf.plan) : [],
  );
  return [...new Set([...originsOf(plan.table as TableSpec, columnsOf(plan)), ...inner])];
}

async function withDeadline<T>(
  abandoned: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const deadline = new AbortController();
  const late = `The query ran for ${QUERY_TIMEOUT_MS / 1000} s and was stopped: narrow its dates or use fewer dimensions`;
  const timer = setTimeout(() => deadline.abort(new QueryError("query_timeout", late)), QUERY_TIMEOUT_MS);
  try {
    return await work(AbortSignal.any([abandoned, deadline.signal]));
  } finally {
    clearTimeout(timer);
  }
}
