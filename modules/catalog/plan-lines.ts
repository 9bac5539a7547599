import type { ColumnType, Value } from "../model/mod.ts";
import { type Condition, jsonRows, type Plan } from "../query/mod.ts";

const VALUES_SHOWN = 20;

/** A plan as a line for each thing that it does, with values as a query would give them. */
export function planLines(plan: Plan): string[] {
  const { table, grouped, limit, offset } = plan;
  const fields = plan.fields.map(({ name, column, grain }) => {
    const source = grain ? `${grain} of ${column} in ${plan.zone.timezone}` : column;
    return source === name ? name : `${source} as ${name}`;
  });
  const totals = plan.totals.map(({ name, aggregate, column }) => `${aggregate}(${column ?? ""}) as ${name}`);
  const totalTypes = Object.fromEntries(plan.totals.map(({ name, type }) => [name, type]));
  const clauses = {
    read: table.name,
    where: conditionText(plan.where, table.columns, plan),
    [grouped ? "group by" : "take"]: fields.join(", "),
    compute: totals.join(", "),
    having: conditionText(plan.having, totalTypes, plan),
    "order by": plan.order
      .map(({ name, descending }) => (descending ? `${name} descending` : name))
      .join(", "),
    skip: offset || "",
    limit: limit ?? "",
  };
  return Object.entries(clauses).flatMap(([clause, text]) => (text === "" ? [] : `${clause} ${text}`));
}

/** Empty for one that is always true. */
function conditionText(
  condition: Condition,
  types: Readonly<Record<string, ColumnType>>,
  plan: Plan,
): string {
  const inner = (part: Condition): string => conditionText(part, types, plan);
  if (condition.test === "not") return `not (${inner(condition.inner) || "true"})`;
  if ("all" in condition) {
    const parts = condition.all.map(inner);
    if (condition.test === "and") return parts.filter(Boolean).join(" and ");
    return parts.length === 1
      ? parts.join()
      : `(${parts.map((part) => part || "true").join(" or ") || "false"})`;
  }
  const { of, test } = condition;
  if (test === "null") return `${of} is null`;
  if (test === "inPlan") return `${of} in (${planLines(condition.plan).join("; ")})`;
  if ("text" in condition) return `${of} ${test} ${JSON.stringify(condition.text)}`;
  const shown = (values: readonly Value[]): string =>
    jsonRows({
      columns: { value: types[of] as ColumnType },
      rows: values.map((value) => ({ value })),
      zone: plan.zone,
    })
      .map(({ value }) => JSON.stringify(value))
      .join(", ");
  if (test !== "in") return `${of} ${test} ${shown([condition.value])}`;
  const more = condition.values.length - VALUES_SHOWN;
  return `${of} in (${shown(condition.values.slice(0, VALUES_SHOWN))}${more > 0 ? ` and ${more} more` : ""})`;
}
