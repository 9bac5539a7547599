// Many-to-many dimensions. The sink totals the facts by the column that leads to the bridge, and this process hands
// those totals to the bridge's values. No fact is stored twice, and none counts twice in one group.
import type { Zone } from "../calendar/mod.ts";
import type { Bridge, ColumnType, Row, Value } from "../model/mod.ts";
import { narrowed } from "./figures.ts";
import { RESULT_VALUES_MAX } from "./limits.ts";
import { ALWAYS, type Condition, type Field, not, or, type Plan, type Total, wholeTable } from "./plan.ts";
import { groupKey, type Reading, type Results, rowsMaxOf, tooManyToMerge } from "./reading.ts";

/** A bridge that a query uses. */
export interface Crossing {
  readonly bridge: Bridge;
  /** The name of its field, if the query groups by it. */
  readonly name: string | undefined;
  /** The query's filters on its value. */
  readonly where: Condition;
}

/** Picks the facts with a value that passes. A fact with no row in the bridge has the value null. */
export function factsPassing({ bridge, where }: Crossing, zone: Zone): Condition {
  const among = (rows: Condition): Condition => ({
    test: "inPlan",
    of: bridge.on,
    plan: { ...wholeTable(bridge.table, zone), fields: [fieldOf(bridge, "by")], grouped: true, where: rows },
  });
  return or(among(where), ...(passesNull(where) ? [not(among(ALWAYS))] : []));
}

/** The decimal places that a weight adds to a sum. */
export function weightScale({ table, weight }: Bridge): number {
  return table.columns[weight ?? ""]?.scale ?? 0;
}

export function readBridged(plan: Plan, { bridge, name, where }: Crossing): Reading {
  const weight: Total[] = bridge.weight ? [{ ...fieldOf(bridge, "weight"), aggregate: "sum" }] : [];
  const fields = [fieldOf(bridge, "by"), ...(name ? [fieldOf(bridge, "take")] : [])];
  const links: Plan = {
    ...wholeTable(bridge.table, plan.zone),
    fields,
    totals: weight,
    grouped: true,
    where,
  };
  // Counts of different values do not add up, so the values themselves are fetched.
  const distinct = plan.totals.filter(({ aggregate }) => aggregate === "countDistinct");
  const columns = [{ name: "by", column: bridge.on }, ...distinct].map(({ name, column }) => ({
    name,
    column: `${column}`,
    type: plan.table.columns[`${column}`] as ColumnType,
  }));
  const facts: Plan = {
    ...plan,
    fields: [...plan.fields.filter((field) => field.name !== name), ...columns],
    totals: plan.totals.filter((total) => !distinct.includes(total)),
  };
  const unlinked: Row = { take: null, weight: 10 ** weightScale(bridge) };

  function* rows(results: Results): Generator<Row> {
    const linksOf = Map.groupBy(results.get(links) ?? [], ({ by }) => by);
    const groups = new Map<string, { row: Row; seen: Map<string, Set<Value>> }>();
    let pairsLeft = RESULT_VALUES_MAX;
    for (const fact of results.get(facts) ?? []) {
      for (const link of (fact.by !== null && linksOf.get(fact.by)) || [unlinked]) {
        if (--pairsLeft < 0 || groups.size > rowsMaxOf(plan.fields.length + plan.totals.length))
          tooManyToMerge();
        const key = Object.fromEntries(
          plan.fields.map(({ name: own }) => [own, (own === name ? link.take : fact[own]) ?? null]),
        );
        const { row, seen } = groups.getOrInsertComputed(groupKey(key, plan.fields), () => ({
          row: key,
          seen: new Map(),
        }));
        for (const total of facts.totals)
          row[total.name] = added(total, row[total.name], fact[total.name], link.weight);
        for (const { name: own } of distinct) {
          const values = seen.getOrInsertComputed(own, () => new Set([null]));
          row[own] = values.add(fact[own] ?? null).size - 1;
        }
      }
    }
    for (const { row } of groups.values()) yield row;
    if (groups.size + plan.fields.length === 0) yield {};
  }
  return { plans: [facts, links], rows };
}

function added({ aggregate }: Total, sofar: Value = null, more: Value = null, weight: Value = 1): Value {
  if (aggregate !== "min" && aggregate !== "max")
    return narrowed(
      BigInt(sofar ?? 0) + BigInt(more ?? 0) * (aggregate === "sum" ? BigInt(weight ?? 0) : 1n),
    );
  return sofar === null || more === null ? (sofar ?? more) : Math[aggregate](Number(sofar), Number(more));
}

function passesNull(condition: Condition): boolean {
  if (condition.test === "not") return !passesNull(condition.inner);
  if ("all" in condition) return condition.all[condition.test === "and" ? "every" : "some"](passesNull);
  return condition.test === "null";
}

function fieldOf(bridge: Bridge, name: "by" | "take" | "weight"): Field {
  const column = `${bridge[name]}`;
  return { name, column, type: bridge.table.columns[column] as ColumnType };
}
