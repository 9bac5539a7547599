import type { Row } from "./column.ts";
import { ModelError, pick } from "./errors.ts";
import { familyOf, type Name } from "./picks.ts";
import type { Table, TableSpec } from "./table.ts";

/** A dimension of which a fact may have several values, each in a row of another table. */
export interface Bridge<On extends string = string, Column extends string = string> {
  readonly table: TableSpec;
  /** The fact's column, and the bridge's that holds the same value. */
  readonly on: On;
  readonly by: Column;
  /** The bridge's column that is the dimension. */
  readonly take: Column;
  /** The bridge's column by which sums are multiplied. Without one, each value gets the whole fact. */
  readonly weight?: Column;
}

export function bridge<B extends Row, const On extends string>(
  table: Table<B>,
  options: Omit<Bridge<On, NoInfer<Name<B>>>, "table">,
): Bridge<On> {
  const { by, take, weight } = options;
  const kindOf = (column: string): string =>
    familyOf(pick(table.columns, column, `the bridge ${table.name}`));
  if (kindOf(by) !== "id" || kindOf(take) !== "id" || (weight && !/integer|decimal/.test(kindOf(weight)))) {
    throw new ModelError(
      `Cannot use ${table.name} as a bridge: "${by}" and "${take}" must be ids or text, and a weight a number`,
    );
  }
  return { table, ...options };
}
