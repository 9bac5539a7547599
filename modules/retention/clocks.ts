// A step's rows may be forgotten once they have run out on every clock: there is one for each way in which they reach a
// table. Each function takes a clock of a step's output, and gives that of its input, or null if that is needed for ever.
import type { Families } from "../joins/mod.ts";
import { selectStep } from "../layering/mod.ts";
import type { Calendar, DedupNode, JoinNode, Row, SelectNode } from "../model/mod.ts";
import type { Spent } from "../rows/mod.ts";
import { isBefore } from "./horizons.ts";
import { isSteady, nameIn, periodOf } from "./times.ts";

export interface Clock {
  /** The step's column that becomes the table's time unchanged, if there is one. */
  readonly column: string | null;
  readonly horizonMs: number;
  readonly spent: Spent;
}

/** Runs out on the rows before the horizon, provided that `also` does. */
export function clockOn(column: string, horizonMs: number, ...also: Spent[]): Clock {
  const early: Spent = async (rows) => rows.filter((row) => isBefore(row, column, horizonMs));
  return { column, horizonMs, spent: allOf([early, ...also]) };
}

export function allOf(tests: readonly Spent[]): Spent {
  return async (rows) => {
    let left = rows;
    for (const spent of tests) left = await spent(left);
    return left;
  };
}

export function beforeSelect(clock: Clock, { picks }: SelectNode, calendar: Calendar): Clock {
  // A function that fails gives no time, and was reported when the row came.
  const select = selectStep(picks, { calendar, fault: () => {} });
  const spent: Spent = async (rows) => {
    const selected = select
      .run(rows.map((after) => ({ before: null, after })))
      .map(({ after }) => after as Row);
    const gone = new Set(await clock.spent(selected));
    return rows.filter((_, at) => gone.has(selected[at] as Row));
  };
  return { ...clock, column: nameIn(picks, clock.column), spent };
}

/** An expired row must stay for as long as it could win over one that has not. */
export function beforeDedup(clock: Clock, node: DedupNode, calendar: Calendar): Clock | null {
  const { column, horizonMs } = clock;
  if (column === null) return null;
  if (node.keep === "last" && node.orderBy[0] === column) return clock;
  for (const name of node.key) {
    const kind = node.columns[name]?.kind;
    const periodAt = (timeMs: number): number =>
      Number(periodOf(node, name, column, timeMs, calendar) ?? NaN);
    const open = kind === "date" || kind === "time" ? periodAt(horizonMs) : NaN;
    if (Number.isNaN(open)) continue;
    // The groups of the period that the horizon falls in still take rows.
    const closedMs = Math.min(horizonMs, kind === "date" ? calendar.startOf(open) : open);
    if (periodAt(closedMs - 1) < open) return clockOn(column, closedMs, clock.spent);
  }
  return null;
}

export interface KinClocks {
  readonly parent: Clock | null;
  readonly child: Clock | null;
}

/** A side is needed for ever if a row with a later time could come on the other side, and ask for it. */
export function beforeJoin(clock: Clock, node: JoinNode, families: Families): KinClocks {
  const { column, horizonMs } = clock;
  const isTaken = column !== null && Object.hasOwn(node.take, column);
  if (node.mode !== "gather" && column !== null && !isTaken) return { parent: null, child: clock };

  // A left join would show the late child of a parent that was freed as a row with no time.
  const time = { gather: isTaken ? null : column, inner: nameIn(node.take, column), left: null }[node.mode];
  if (time === null || !isSteady(node.mode === "gather" ? node.input : node.other, time))
    return { parent: null, child: null };
  const spent = families.spentWith((parent) => isBefore(parent, time, horizonMs));
  return {
    parent: clockOn(time, horizonMs, families.childless, ...(node.mode === "gather" ? [clock.spent] : [])),
    child: { column: null, horizonMs, spent },
  };
}
