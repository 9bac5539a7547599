// Goes through a table's rows a page at a time, while writes go on. Each page is a short query of its own.
import { TIME_MAX_MS } from "../calendar/mod.ts";
import type { Row } from "../model/mod.ts";
import type { PlanRunner } from "./answers.ts";
import type { Span } from "./periods.ts";
import { and, type Condition, isNull, or, type Plan } from "./plan.ts";

/**
 * A page is first looked for within these multiples of the time that the last one spanned. With no such bound, each
 * would cost a search of all the rows that are left.
 */
const REACHES = [2, 32];
const SPAN_MS_MIN = 1000;

/** Where a page ended. */
export interface PageEnd {
  readonly last: Row;
  /** The times of its first and last rows, if both have one. */
  readonly span: Span | null;
}

export interface Page {
  readonly rows: Row[];
  /** Null if there are no more. */
  readonly end: PageEnd | null;
}

/** The plan must give whole rows, and have a limit. They ascend by time, by any columns of its order, and then by key. */
export async function pageAfter(
  previous: PageEnd | null,
  plan: Plan,
  reader: Pick<PlanRunner, "query">,
  signal?: AbortSignal,
): Promise<Page> {
  const { time, key } = plan.table;
  const sortKey = [
    ...new Set([...(time === null ? [] : [time]), ...plan.order.map(({ name }) => name), ...key]),
  ];
  const order = sortKey.map((name) => ({ name, descending: false }));
  const where = previous ? and(plan.where, after(previous.last, sortKey)) : plan.where;
  const ask = async (...bounds: Condition[]): Promise<Page> => {
    const rows = await reader.query({ ...plan, where: and(where, ...bounds), order }, signal);
    const last = rows[(plan.limit ?? Infinity) - 1];
    if (!last) return { rows, end: null };
    const isTimed = time !== null && last[time] !== null;
    const span = isTimed ? { fromMs: Number(rows[0]?.[time]), toMs: Number(last[time]) } : null;
    return { rows, end: { last, span } };
  };

  if (time === null || !previous?.span) return ask();
  const fromMs = previous.span.toMs;
  const spanMs = Math.max(SPAN_MS_MIN, fromMs - previous.span.fromMs);
  for (const reach of REACHES) {
    const toMs = Math.min(fromMs + reach * spanMs, TIME_MAX_MS);
    const page = await ask({ test: ">=", of: time, value: fromMs }, { test: "<=", of: time, value: toMs });
    if (page.end) return page;
  }
  return ask();
}

export async function* pagesOf(
  plan: Plan,
  reader: Pick<PlanRunner, "query">,
  signal?: AbortSignal,
): AsyncGenerator<Row[]> {
  let page: Page | undefined;
  do {
    page = await pageAfter(page?.end ?? null, plan, reader, signal);
    yield page.rows;
  } while (page.end);
}

/** The rows that sort after this one, with nulls last. */
function after(row: Row, [of, ...rest]: readonly string[]): Condition {
  if (of === undefined) return or();
  const value = row[of] ?? null;
  if (value === null) return and(isNull(of), after(row, rest));
  const beyond = or({ test: ">", of, value }, isNull(of));
  if (rest.length === 0) return beyond;
  return and(or({ test: ">=", of, value }, isNull(of)), or(beyond, after(row, rest)));
}
