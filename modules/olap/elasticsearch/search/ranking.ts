// Grouped plans. The server cannot filter or rank groups exactly, so that is done here as they stream past.
import type { Row } from "../../../model/mod.ts";
import {
  and,
  type Condition,
  isNull,
  leavesOf,
  or,
  type Plan,
  type Total,
  totalsTest,
} from "../../../query/mod.ts";
import { isLong } from "../long-texts.ts";
import { groupsOf } from "./groups.ts";
import { comeInOrder } from "./layout.ts";
import { allOf } from "./logic.ts";
import type { Reading } from "./reading.ts";
import { Top } from "./top.ts";

/** Up to this limit, distinct values are counted only for the groups that have made the list. */
const SHORT_LIST_MAX = 1000;

export async function readGroups(plan: Plan, reading: Reading): Promise<Row[]> {
  const deciding = decidingTotals(plan);
  const isShortList = (plan.limit ?? Infinity) <= SHORT_LIST_MAX && plan.fields.some(({ grain }) => !grain);
  const later = plan.totals.filter(
    (total) => isShortList && total.aggregate === "countDistinct" && !deciding.includes(total),
  );
  const rows = await topGroups(
    { ...plan, totals: plan.totals.filter((total) => !later.includes(total)) },
    reading,
  );
  if (later.length === 0 || rows.length === 0) return rows;

  const keyOf = (row: Row): string => JSON.stringify(plan.fields.map(({ name }) => row[name]?.toString()));
  const listed = new Map(rows.map((row) => [keyOf(row), row]));
  const query = allOf(reading.query, await reading.filters.rowsWhere(covering(plan, rows)));
  for await (const groups of groupsOf({ ...plan, totals: later }, { ...reading, query }))
    for (const group of groups) Object.assign(listed.get(keyOf(group)) ?? {}, group);
  return rows;
}

export async function countGroups(asked: Plan, reading: Reading): Promise<number> {
  const plan = { ...asked, order: [] };
  const passes = totalsTest(plan.having);
  let count = 0;
  for await (const groups of groupsOf({ ...plan, totals: decidingTotals(plan) }, reading))
    count += groups.filter(passes).length;
  return count;
}

async function topGroups(plan: Plan, reading: Reading): Promise<Row[]> {
  const top = new Top(plan);
  const passes = totalsTest(plan.having);
  const inOrder = comeInOrder(plan);
  // These come before their place.
  const isEarly = (group: Row): boolean =>
    plan.order.some(({ name, descending }) => !descending && group[name] === null);
  let wanted = plan.offset + (plan.limit ?? Infinity);
  for await (const groups of groupsOf(plan, reading)) {
    for (const group of groups.filter(passes)) {
      top.add(group);
      if (!isEarly(group)) wanted--;
    }
    if (inOrder && wanted <= 0 && !Object.values(groups[0] ?? {}).some(isLong)) break;
  }
  return top.rows();
}

function decidingTotals({ totals, order, having }: Plan): Total[] {
  const names = [...order.map(({ name }) => name), ...leavesOf(having).map(({ of }) => of)];
  return totals.filter(({ name }) => names.includes(name));
}

/** Picks every row of these groups, and perhaps others. */
function covering({ fields }: Plan, groups: readonly Row[]): Condition {
  const parts = fields.flatMap(({ name, column: of, grain }) => {
    const values = groups.map((group) => group[name] ?? null);
    return grain ? [] : or({ test: "in", of, values }, ...(values.includes(null) ? [isNull(of)] : []));
  });
  return and(...parts);
}
