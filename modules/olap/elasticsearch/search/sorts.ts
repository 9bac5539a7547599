// The order of a plan that is not grouped, as the server's.
import type { estypes } from "@elastic/elasticsearch";
import type { TableSchema } from "../../../model/mod.ts";
import type { Ordering, Plan } from "../../../query/mod.ts";
import { fieldOf, isText, lengthFieldOf, typeOf } from "../fields.ts";

/** Past any stored number. The server's own stand-in for null does not survive as a double. */
const BEYOND = 2 ** 53;
const BEYOND_FLAGS = 2;

interface Term {
  readonly field: string;
  readonly order: "asc" | "desc";
  readonly missing: number | "_last";
}

export interface Sorting {
  /** Ends with the table's key, so that pages never overlap. */
  readonly sort: estypes.SortOptions[];
  /** If not, the server cannot give the plan's order, and every row has to be read. */
  readonly isPlans: boolean;
}

export function sortingOf(plan: Plan): Sorting {
  const asked = plan.order.flatMap((ordering) => termsOf(plan, ordering) ?? [null]);
  const terms = asked.filter((term) => term !== null);
  // A server takes each field once. A second term only matters if the first took nulls for zeroes.
  const isPlans =
    terms.length === asked.length &&
    Map.groupBy(terms, ({ field }) => field)
      .values()
      .every((same) => same[0]?.missing !== 0 || same.every(({ missing }) => missing === 0));
  const byKey = plan.table.key.flatMap((column) => columnTerms(plan.table, column, false));
  const sort = [...(isPlans ? terms : []), ...byKey]
    .filter((term, at, all) => all.findIndex(({ field }) => field === term.field) === at)
    .map(({ field, ...how }) => ({ [field]: how }));
  return { sort, isPlans };
}

function termsOf({ table, fields, totals }: Plan, { name, descending }: Ordering): Term[] | null {
  const field = fields.find((field) => field.name === name);
  if (field) return field.grain ? null : columnTerms(table, field.column, descending);
  const { aggregate, column = null } = totals.find((total) => total.name === name) ?? {};
  if (column === null) return [];
  if (aggregate === "countDistinct") return null;
  const terms = columnTerms(table, column, descending);
  return aggregate === "min" || aggregate === "max" ? terms : terms.map((term) => ({ ...term, missing: 0 }));
}

function columnTerms(table: TableSchema, column: string, descending: boolean): Term[] {
  const type = typeOf(table, column);
  const order = descending ? "desc" : "asc";
  const byNumber = (field: string, last: number): Term => ({
    field,
    order,
    missing: descending ? -last : last,
  });
  if (!isText(type) && type.kind !== "hash")
    return [byNumber(fieldOf(column, type), type.kind === "flag" ? BEYOND_FLAGS : BEYOND)];
  const byText: Term = { field: column, order, missing: "_last" };
  return type.kind === "id" ? [byNumber(lengthFieldOf(column), BEYOND), byText] : [byText];
}
