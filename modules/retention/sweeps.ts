import type { KeepOne, Reconciler } from "../dedup/mod.ts";
import type { Gather, Join } from "../joins/mod.ts";
import { type Calendar, inputsOf, type Model, type Node, type SourceTableSpec } from "../model/mod.ts";
import type { Spent } from "../rows/mod.ts";
import type { Sweep } from "../state/mod.ts";
import { allOf, beforeDedup, beforeJoin, beforeSelect, type Clock, clockOn } from "./clocks.ts";

/** The operators whose state can expire. */
export interface Keepers {
  readonly reconcilers: ReadonlyMap<SourceTableSpec, Reconciler>;
  readonly dedups: ReadonlyMap<Node, KeepOne>;
  readonly joins: ReadonlyMap<Node, Join | Gather>;
}

/** Null is a consumer that needs the rows for ever. */
type Needs = readonly (Clock | null)[];

const allRunOut = (needs: Needs): needs is readonly Clock[] => needs.length > 0 && !needs.includes(null);
const spentOn = (clocks: readonly Clock[]): Spent => allOf(clocks.map(({ spent }) => spent));

/**
 * Walks from the tables back to the sources, to find the state that no row after these horizons can depend on.
 * The sweeps must run in this order, since a row is held for as long as a later step has its relatives.
 */
export function sweepsOf(
  { tables, nodes }: Model,
  horizons: ReadonlyMap<string, number>,
  { reconcilers, dedups, joins }: Keepers,
  calendar: Calendar,
): Sweep[] {
  const needs = new Map<Node, Needs>();
  const ask = (node: Node, more: Needs): unknown => needs.set(node, [...(needs.get(node) ?? []), ...more]);
  for (const { name, time, node, lookups } of tables) {
    const horizonMs = horizons.get(name);
    ask(node, [time === null || horizonMs === undefined ? null : clockOn(time, horizonMs)]);
    for (const { dimension } of lookups) ask(dimension, [null]);
  }

  const sweeps: (Sweep | undefined)[] = [];
  for (const node of nodes.toReversed()) {
    const own = needs.get(node) ?? [];
    const each = (step: (clock: Clock) => Clock | null): Needs => own.map((clock) => clock && step(clock));
    const [dedup, join] = [dedups.get(node), joins.get(node)];
    if (node.kind === "select") {
      const input = each((clock) => beforeSelect(clock, node, calendar));
      // A dedup's keys alone are events, so one that it forgets and gives again is only a repeat.
      ask(node.input, node.events && !node.input.events ? input.filter(Boolean) : input);
    } else if (node.kind === "dedup" && dedup) {
      const input = each((clock) => beforeDedup(clock, node, calendar));
      if (allRunOut(input)) sweeps.push(dedup.sweep(spentOn(input)));
      ask(node.input, input.length > 0 ? input : [null]);
    } else if (node.kind === "join" && join) {
      const kin = own.map((clock) => clock && beforeJoin(clock, node, join.families));
      const [parents, children] = [kin.map((it) => it?.parent ?? null), kin.map((it) => it?.child ?? null)];
      if (allRunOut(children)) sweeps.push(join.sweep(spentOn(children)));
      if (allRunOut(parents)) sweeps.push(join.parents.sweep?.(spentOn(parents)));
      ask(node.input, node.mode === "gather" ? parents : children);
      ask(node.other, node.mode === "gather" ? children : parents);
    } else if (node.kind === "aggregate") ask(node.input, [null]);
    else for (const input of inputsOf(node)) ask(input, own);
  }

  for (const [table, reconciler] of reconcilers) {
    const clocks: Needs = nodes.flatMap((node) => {
      if (node.kind !== "sourceTable" || node.table !== table) return [];
      return node.view === "history" ? [null] : (needs.get(node) ?? []);
    });
    if (!allRunOut(clocks)) continue;
    reconciler.presumeExpired(clocks.map(({ column }) => (column === null ? table.eventTime : [column])));
    sweeps.push(reconciler.sweep(spentOn(clocks), Math.min(...clocks.map(({ horizonMs }) => horizonMs))));
  }
  return sweeps.filter((sweep) => sweep !== undefined);
}
