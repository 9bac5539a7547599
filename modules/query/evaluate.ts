// The plan's order and tests, for the values that reach this process.
import type { ColumnType, Row, Value } from "../model/mod.ts";
import { lengthOf, type RowOrder } from "../rows/mod.ts";
import type { Comparison, Condition, Plan, Total } from "./plan.ts";

type Known = NonNullable<Value>;
type Output = Pick<Total, "name" | "type">;

export function compare(a: Known, b: Known, { kind }: ColumnType): number {
  if (typeof a !== "string" || typeof b !== "string") return a < b ? -1 : a > b ? 1 : 0;
  return (kind === "id" && lengthOf(a) - lengthOf(b)) || byCodePoints(a, b);
}

/** The order of UTF-8 bytes, from which that of UTF-16 units differs. */
function byCodePoints(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a.charCodeAt(at) === b.charCodeAt(at)) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

export function rowOrder({
  fields,
  totals,
  order,
}: Pick<Plan, "fields" | "order"> & { totals: readonly Output[] }): RowOrder {
  const terms = order.map(({ name, descending }) => ({
    name,
    sign: descending ? -1 : 1,
    type: [...fields, ...totals].find((output) => output.name === name)?.type as ColumnType,
  }));
  return (first, second) => {
    for (const { name, sign, type } of terms) {
      const [a = null, b = null] = [first[name], second[name]];
      if (a === b) continue;
      if (a === null || b === null) return a === null ? 1 : -1;
      const difference = compare(a, b, type);
      if (difference !== 0) return sign * difference;
    }
    return 0;
  };
}

export function satisfies(difference: number, test: Comparison): boolean {
  if (difference === 0) return test.endsWith("=");
  return difference < 0 === test.startsWith("<");
}

/** For a condition on totals, which are all numbers. */
export function totalsTest(condition: Condition): (row: Row) => boolean {
  if (condition.test === "not") {
    const inner = totalsTest(condition.inner);
    return (row) => !inner(row);
  }
  if ("all" in condition) {
    const all = condition.all.map(totalsTest);
    return (row) => all[condition.test === "and" ? "every" : "some"]((test) => test(row));
  }
  const { of } = condition;
  if (condition.test === "null") return (row) => row[of] === null;
  if (condition.test === "in") {
    const values = new Set(condition.values);
    return (row) => row[of] !== null && values.has(row[of] as Known);
  }
  if (!("value" in condition)) throw new Error(`Cannot apply ${condition.test} to the total ${of}`);
  const { test, value } = condition;
  return (row) =>
    row[of] !== null && satisfies(compare(row[of] as Known, value as Known, { kind: "integer" }), test);
}
