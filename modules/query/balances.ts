// Running totals and closing values: what was there before the range, plus what entered and left in each period.
import type { Row } from "../model/mod.ts";
import { narrowed } from "./figures.ts";
import type { Span } from "./periods.ts";
import type { Plan, Total } from "./plan.ts";
import { groupKey, type Reading, type Results } from "./reading.ts";
import type { Timeline } from "./timeline.ts";

/** A group is in the answer for as long as it holds any rows. */
const HELD: Total = { name: "held", aggregate: "count", column: null, type: { kind: "integer" } };

interface Movement {
  readonly periodMs: number;
  readonly sign: bigint;
  readonly row: Row;
}

/** A row enters at the timeline's column, and leaves at `until`, if there is one. */
export function readBalances(
  timeline: Timeline,
  span: Span,
  until: string | null,
  read: (plan: Plan) => Reading,
): Reading {
  const { period, plan } = timeline;
  const fields = plan.fields.filter((field) => field !== period);
  const totals = [HELD, ...plan.totals];
  const opening = { fromMs: -Infinity, toMs: period ? span.fromMs : span.toMs };
  const flows = [timeline.column, ...(until === null ? [] : [until])].flatMap((column) => {
    const plans = [
      ...(opening.toMs > -Infinity ? [{ ...timeline.within(opening, column), fields }] : []),
      ...(period ? [timeline.within(span, column)] : []),
    ];
    return plans.map((own) => ({ sign: column === until ? -1n : 1n, reading: read({ ...own, totals }) }));
  });

  function* rows(results: Results): Generator<Row> {
    // With no grain there is one period, which is called 0.
    const lastMs = period ? Math.min(timeline.lastMs(results), span.toMs - 1) : 0;
    const firstMs = period && span.fromMs > -Infinity ? timeline.startOf(span.fromMs) : 0;
    const movements = flows.flatMap(({ sign, reading }) =>
      Array.from(
        reading.rows(results),
        (row): Movement => ({ periodMs: Number(row[period?.name ?? ""] ?? firstMs), sign, row }),
      ),
    );
    movements.sort((a, b) => a.periodMs - b.periodMs);
    for (const group of Map.groupBy(movements, ({ row }) => groupKey(row, fields)).values()) {
      const balance: Row = { ...group[0]?.row, ...Object.fromEntries(totals.map(({ name }) => [name, 0])) };
      for (const [at, { periodMs, sign, row }] of group.entries()) {
        for (const { name } of totals)
          balance[name] = narrowed(BigInt(balance[name] ?? 0) + sign * BigInt(row[name] ?? 0));
        if (balance[HELD.name] === 0 && fields.length > 0) continue;
        const endMs = Math.min(group[at + 1]?.periodMs ?? Infinity, lastMs + 1);
        for (let ms = periodMs; ms < endMs; ms = timeline.after(ms))
          yield period ? { ...balance, [period.name]: ms } : balance;
      }
    }
  }
  return { plans: flows.flatMap(({ reading }) => reading.plans), rows };
}
