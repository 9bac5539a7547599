import type { Zone } from "../calendar/mod.ts";
import {
  type AnswerType,
  type Model,
  originsOf,
  type Query,
  type Report,
  type ReportRow,
  type Row,
  type TableSpec,
} from "../model/mod.ts";
import { QueryError } from "./errors.ts";
import { QUERY_TIMEOUT_MS } from "./limits.ts";
import { columnsOf, leavesOf, type Pairing, type Plan } from "./plan.ts";
import type { PlannedQuery } from "./planned.ts";
import { planQuery } from "./planner.ts";
import { rowsMaxOf } from "./reading.ts";
import { runReport } from "./reports.ts";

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
  /** Where tables can be joined: the first keys of `own` that `other` does not match, as rows with no totals. */
  unmatched?(pairing: Pairing, signal?: AbortSignal): Promise<Row[]>;
}

/** Answers ad-hoc queries and reports, which both become plans. */
export class Answers {
  constructor(
    private readonly model: Model,
    private readonly zone: Zone,
    private readonly sink: PlanRunner,
    private readonly now: () => number,
  ) {}

  /** Runs nothing. */
  plan(query: Query): PlannedQuery {
    return planQuery(query, { cubes: this.model.cubes, zone: this.zone, nowMs: this.now() });
  }

  query(query: Query, abandoned: AbortSignal): Promise<Answer> {
    return withDeadline(abandoned, (signal) => this.#ask(query, signal));
  }

  report(report: Report, given: Record<string, string>, abandoned: AbortSignal): Promise<Answer> {
    return withDeadline(abandoned, (signal) =>
      runReport(report, given, {
        zone: this.zone,
        nowMs: this.now(),
        ask: (query) => this.#ask(query, signal),
      }),
    );
  }

  async #ask(query: Query, signal: AbortSignal): Promise<Answer<Row>> {
    const { columns, zone, plans, run } = this.plan(query);
    const rowsMax = rowsMaxOf(Object.keys(columns).length);
    const { rows, total } = await run(this.sink, rowsMax + 1, signal);
    if (rows.length > rowsMax) {
      throw new QueryError(
        "result_too_large",
        `The answer has more than ${rowsMax} rows, the most for this many columns: narrow it, page with limit and offset, or export it with format=csv`,
      );
    }
    const origins = [...new Set(plans.flatMap(originsOfPlan))];
    return { columns, rows, zone, origins, meta: query.total ? { total } : {} };
  }
}

export function originsOfPlan(plan: Plan): string[] {
  const inner = leavesOf(plan.where).flatMap((leaf) =>
    leaf.test === "inPlan" ? originsOfPlan(leaf.plan) : [],
  );
  return [...new Set([...originsOf(plan.table as TableSpec, columnsOf(plan)), ...inner])];
}

export async function withDeadline<T>(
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
