// In a plan that is not grouped, each total is a function of one column of its own row.
import type { Value } from "../../../model/mod.ts";
import { ALWAYS, and, type Condition, isNull, not, or, type Total, totalsTest } from "../../../query/mod.ts";

export function ownTotal({ aggregate }: Total, value: Value): Value {
  if (aggregate === "count") return 1;
  if (aggregate === "countIf") return Number(value === true);
  if (aggregate === "countDistinct") return Number(value !== null);
  return aggregate === "sum" ? (value ?? 0) : value;
}

/** A condition on totals, as one on their columns. */
export function onColumns(having: Condition, totals: readonly Total[]): Condition {
  if (having.test === "not") return not(onColumns(having.inner, totals));
  if ("all" in having) return { test: having.test, all: having.all.map((part) => onColumns(part, totals)) };

  const total = totals.find(({ name }) => name === having.of) as Total;
  const { aggregate, column: of, name } = total;
  const passes = totalsTest(having);
  const ifPasses = (value: Value, rows: Condition): Condition =>
    passes({ [name]: ownTotal(total, value) }) ? rows : or();
  if (of === null) return ifPasses(null, ALWAYS);
  if (!aggregate.startsWith("count"))
    return or(ifPasses(null, isNull(of)), and(not(isNull(of)), { ...having, of }));
  const counted: Condition = aggregate === "countIf" ? { test: "in", of, values: [true] } : not(isNull(of));
  return or(ifPasses(true, counted), ifPasses(null, not(counted)));
}
