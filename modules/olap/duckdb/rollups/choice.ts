// Which rollup can stand in for which of a plan's rows, with the same answer.
import { DAY_MS, type Zone } from "../../../calendar/mod.ts";
import { columnsFixedBy, type Rollup } from "../../../model/mod.ts";
import type { Condition, Plan, Span } from "../../../query/mod.ts";
import {
  and,
  CLOCK_GRAINS,
  columnsOf,
  conjunctsOf,
  isNull,
  leavesOf,
  or,
  spanWhere,
  totalsTest,
} from "../../../query/mod.ts";
import type { Shortcut } from "../../sql/dialect.ts";
import type { Coverage } from "./coverage.ts";
import { HOUR_MS, isWholeDay, type Piece, rowsSql, totalColumn } from "./layout.ts";
import type { RolledTable } from "./rolled-table.ts";

/** Each row that is read is tested against every gap between the runs. */
const RUNS_MAX = 8;
/** Until a table is surveyed, the rollup with the most days is taken. */
const UNCOUNTED_DAY_ROWS = 1e9;

export interface Choice extends Shortcut {
  readonly coverage: Coverage;
  readonly pieces: readonly Piece[];
}

/** Which pieces give the plan's totals when they are added to those of other rows. */
type Fit = "all" | "whole days" | "none";

/** The rollup that spares the most rows, if any does. */
export function choose(plan: Plan, { coverages, rowsByDay }: RolledTable, zone: Zone): Choice | undefined {
  const time = `${plan.table.time}`;
  const parts = Object.groupBy(conjunctsOf(plan.where), (part) =>
    leavesOf(part).some(({ of }) => of === time) ? "timed" : "timeless",
  );
  const [timed, where] = [and(...(parts.timed ?? [])), and(...(parts.timeless ?? []))];
  const isPlain = leavesOf(timed).every(({ of, test }) => of === time && /^(>=|<|null)$/.test(test));
  if (!plan.grouped || !isPlain) return undefined;
  const passes = totalsTest(timed);
  const boundsMs = leavesOf(timed).flatMap((leaf) => ("value" in leaf ? Number(leaf.value) : []));
  const isAsked = ({ fromMs, toMs }: Piece): boolean =>
    passes({ [time]: fromMs }) && !boundsMs.some((ms) => ms > fromMs && ms < toMs);
  const span = spanWhere(timed, time);
  const takesUntimed = passes({ [time]: null });
  const isOneDay = !takesUntimed && span.toMs - span.fromMs <= DAY_MS;

  const candidates = coverages.flatMap((coverage) => {
    const fit = fitOf(coverage.rollup, { ...plan, where }, zone, isOneDay);
    if (fit === "none") return [];
    const isUsable = (piece: Piece): boolean => isAsked(piece) && (fit === "all" || isWholeDay(piece));
    const pieces = longestRuns([...coverage.pieces.values()].filter(isUsable));
    return { coverage, fit, pieces, spared: rowsSpared(pieces, rowsByDay) };
  });
  const [best] = candidates.toSorted((a, b) => b.spared - a.spared);
  const gaps = gapsIn(span, best?.pieces ?? [], time);
  const growing = candidates.flatMap(({ coverage, fit }) => (fit === "all" ? coverage : []));
  const [narrowest] = growing.sort((a, b) => a.rollup.by.length - b.rollup.by.length);
  if (narrowest && gaps.length > 0) narrowest.isWanted = true;
  if (!best?.pieces.length) return undefined;

  const { coverage, pieces } = best;
  const { name, rollup } = coverage;
  const rest = takesUntimed ? [...gaps, isNull(time)] : gaps;
  return {
    coverage,
    pieces,
    relation: `/* ${described(rollup, pieces)} */ ${rowsSql(name, rollup, pieces)}`,
    where,
    totals: holdsTotals(rollup, plan) ? plan.totals.map(totalColumn) : null,
    rest: rest.length > 0 ? and(timed, or(...rest)) : null,
  };
}

/** The pieces of the longest stretches that have no gap, in order. */
function longestRuns(pieces: readonly Piece[]): Piece[] {
  const byDay = (a: Piece, b: Piece): number => a.day - b.day;
  const runs: Piece[][] = [];
  for (const piece of pieces.toSorted(byDay)) {
    const run = runs.at(-1);
    if (run?.at(-1)?.toMs === piece.fromMs) run.push(piece);
    else runs.push([piece]);
  }
  runs.sort((a, b) => b.length - a.length);
  return runs.slice(0, RUNS_MAX).flat().sort(byDay);
}

function rowsSpared(pieces: readonly Piece[], rowsByDay: ReadonlyMap<number, number>): number {
  const sparedBy = ({ day, fromMs, toMs, rows }: Piece): number =>
    Math.max(1, ((rowsByDay.get(day) ?? UNCOUNTED_DAY_ROWS) * (toMs - fromMs)) / DAY_MS - rows);
  return pieces.reduce((sum, piece) => sum + sparedBy(piece), 0);
}

function fitOf(rollup: Rollup, plan: Plan, zone: Zone, isOneDay: boolean): Fit {
  const { table, by, totals, grain } = rollup;
  const periods = plan.fields.filter(({ column }) => column === table.time);
  const fields = plan.fields.filter((field) => !periods.includes(field));
  const isKept = (column: string | null): boolean => by.includes(`${column}`);
  if (!columnsOf({ ...plan, fields, totals: [] }).every(isKept)) return "none";
  const finestMs = grain === "hour" ? HOUR_MS : DAY_MS;
  const periodsFit = periods.every(
    (field) => field.grain && (CLOCK_GRAINS[field.grain] ?? DAY_MS) >= finestMs,
  );
  if (periods.length > 0 && !(periodsFit && totals.length > 0 && plan.zone.timezone === zone.timezone))
    return "none";
  if (!holdsTotals(rollup, plan))
    return plan.totals.every(({ aggregate, column }) => aggregate === "countDistinct" && isKept(column))
      ? "all"
      : "none";

  // Distinct counts add up over the rollup's rows only if no value is in two that fall into one group.
  const counted = plan.totals.flatMap(({ aggregate, column }) =>
    aggregate === "countDistinct" ? [columnsFixedBy(table.node, `${column}`)] : [],
  );
  const merged = by.filter((name) => !fields.some((field) => field.column === name && !field.grain));
  if (!counted.every((fixed) => merged.every((name) => fixed.includes(name)))) return "none";
  if (counted.every((fixed) => fixed.includes(`${table.time}`))) return "all";
  const isByGrain = periods.some((field) => field.grain === grain);
  if (grain === "hour") return isByGrain ? "all" : "none";
  return isByGrain || isOneDay ? "whole days" : "none";
}

function holdsTotals({ totals }: Rollup, plan: Plan): boolean {
  return plan.totals.every((asked) => totals.some((kept) => totalColumn(kept) === totalColumn(asked)));
}

/** The times in the span that none of the pieces has. They are in order. */
function gapsIn(span: Span, pieces: readonly Piece[], of: string): Condition[] {
  const startsMs = [span.fromMs, ...pieces.map(({ toMs }) => toMs)];
  return startsMs.flatMap((fromMs, at) => {
    const toMs = pieces[at]?.fromMs ?? span.toMs;
    const bounds = [
      { test: ">=", of, value: fromMs },
      { test: "<", of, value: toMs },
    ] as const;
    return fromMs < toMs ? and(...bounds.filter(({ value }) => Number.isFinite(value))) : [];
  });
}

function described({ table, by, grain, totals }: Rollup, pieces: readonly Piece[]): string {
  const hours = pieces.reduce((sum, { fromMs, toMs }) => sum + (toMs - fromMs) / HOUR_MS, 0);
  return `rollup of ${table.name} by ${[...by, ...(totals.length > 0 ? [grain] : [])].join(", ")}, for ${hours} hours`;
}
