// How a query's plans become its answer: row by row from one plan, or merged from several.
import type { Zone } from "../calendar/mod.ts";
import type { ColumnType, Cube, Row } from "../model/mod.ts";
import type { PlanRunner } from "./answers.ts";
import { rowOrder, totalsTest } from "./evaluate.ts";
import { type Figure, fractionOf, rounded, type Term } from "./figures.ts";
import { RESULT_VALUES_MAX } from "./limits.ts";
import type { Plan } from "./plan.ts";
import { groupKey, type Reading, rowsMaxOf, tooManyToMerge } from "./reading.ts";

export interface PlanningContext {
  readonly cubes: readonly Cube[];
  readonly zone: Zone;
  readonly nowMs: number;
}

export interface Page {
  readonly rows: readonly Row[];
  /** The rows that there would be with no limit, if the query asks. */
  readonly total: number | undefined;
}

export interface PlannedQuery {
  /** What was asked for. Rows may have more, to filter or sort by. */
  readonly columns: Readonly<Record<string, ColumnType>>;
  readonly zone: Zone;
  readonly plans: readonly Plan[];
  /** If the only plan does all the filtering, ordering and paging: makes a row of the answer from one of its own. */
  readonly rowwise: ((row: Row) => Row) | null;
  /** Gives at most `rowsMax` rows. */
  run(runner: PlanRunner, rowsMax: number, signal: AbortSignal): Promise<Page>;
}

export type Execution = Omit<PlannedQuery, "columns" | "zone">;

/** The answer, described as a plan would be. */
export interface Outline extends Pick<Plan, "fields" | "having" | "order" | "limit" | "offset"> {
  readonly figures: readonly Figure[];
  readonly counted: boolean;
}

export function bySink(whole: Plan, outline: Outline): Execution {
  const { figures, counted, fields, ...paging } = outline;
  const plan = { ...whole, ...paging };
  const rowwise = finisher(figures, () => 0);
  const run: Execution["run"] = async (runner, rowsMax, signal) => ({
    rows: (await runner.query({ ...plan, limit: Math.min(plan.limit ?? Infinity, rowsMax) }, signal)).map(
      rowwise,
    ),
    total: counted ? await runner.count(plan, signal) : undefined,
  });
  return { plans: [plan], rowwise, run };
}

/** A full outer join of the readings on the fields. `extraScale` is the places by which a term's sums are finer. */
export function byMerging(
  readings: readonly Reading[],
  outline: Outline,
  extraScale: (term: Term) => number,
): Execution {
  const { fields, figures, having, order, limit, offset, counted } = outline;
  const plans = readings.flatMap((reading) => reading.plans);
  const totals = figures.flatMap(({ terms }) => terms.map(({ total }) => total));
  const empty: Row = Object.fromEntries(
    totals.map(({ name, aggregate }) => [name, /min|max/.test(aggregate) ? null : 0]),
  );
  const mergedMax = rowsMaxOf(fields.length + figures.length);

  const run: Execution["run"] = async (runner, rowsMax, signal) => {
    const results = await fetchAll(plans, runner, signal);
    const merged = new Map<string, Row>(fields.length === 0 ? [[groupKey({}, []), { ...empty }]] : []);
    for (const reading of readings) {
      for (const row of reading.rows(results)) {
        Object.assign(
          merged.getOrInsertComputed(groupKey(row, fields), () => ({ ...empty })),
          row,
        );
        if (merged.size > mergedMax) tooManyToMerge();
      }
    }
    const rows = Array.from(merged.values(), finisher(figures, extraScale)).filter(totalsTest(having));
    rows.sort(rowOrder({ fields, totals: figures, order }));
    return {
      rows: rows.slice(offset, offset + Math.min(limit ?? Infinity, rowsMax)),
      total: counted ? rows.length : undefined,
    };
  };
  return { plans, rowwise: null, run };
}

/** One at a time, so that all of them together hold no more than one answer may. */
async function fetchAll(
  plans: readonly Plan[],
  runner: PlanRunner,
  signal: AbortSignal,
): Promise<Map<Plan, Row[]>> {
  const results = new Map<Plan, Row[]>();
  let valuesLeft = RESULT_VALUES_MAX;
  for (const plan of plans) {
    const width = plan.fields.length + plan.totals.length;
    const rowsMax = rowsMaxOf(width, valuesLeft);
    const rows = await runner.query({ ...plan, limit: rowsMax + 1 }, signal);
    if (rows.length > rowsMax) tooManyToMerge();
    valuesLeft -= rows.length * width;
    results.set(plan, rows);
  }
  return results;
}

/** Adds the figures that are not simply one of the row's totals. */
function finisher(figures: readonly Figure[], extraScale: (term: Term) => number): (row: Row) => Row {
  const computed = figures.filter(({ terms }) => terms.length > 1 || terms.some(extraScale));
  if (computed.length === 0) return (row) => row;
  return (row) => {
    const finished = { ...row };
    for (const { name, type, exact } of computed) {
      const value = exact((term) =>
        fractionOf(row[term.total.name] ?? null, (term.total.type.scale ?? 0) + extraScale(term)),
      );
      finished[name] = rounded(value, type.scale ?? 0);
    }
    return finished;
  };
}
