import type { Row } from "../model/mod.ts";
import { QueryError } from "./errors.ts";
import { RESULT_ROWS_MAX, RESULT_VALUES_MAX } from "./limits.ts";
import type { Field, Plan } from "./plan.ts";

/** The rows that the sinks gave for each plan of a query. */
export type Results = ReadonlyMap<Plan, readonly Row[]>;

/** Rows like those of one plan, in no order, which this process makes from the results of several. */
export interface Reading {
  readonly plans: readonly Plan[];
  rows(results: Results): Iterable<Row>;
}

export function readAsIs(plan: Plan): Reading {
  return { plans: [plan], rows: (results) => results.get(plan) ?? [] };
}

/** The same text for rows with the same values in these fields, null among them. */
export function groupKey(row: Row, fields: readonly Field[]): string {
  return JSON.stringify(fields.map(({ name }) => row[name]?.toString()));
}

export function rowsMaxOf(width: number, valuesLeft = RESULT_VALUES_MAX): number {
  return Math.min(RESULT_ROWS_MAX, Math.floor(valuesLeft / width));
}

export function tooManyToMerge(): never {
  throw new QueryError(
    "result_too_large",
    `This answer is put together before its limit applies, from at most ${RESULT_ROWS_MAX} rows and ${RESULT_VALUES_MAX} values: narrow its dates or filters, or use fewer dimensions`,
  );
}
