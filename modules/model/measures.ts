import type { ColumnType } from "./column.ts";
import { ModelError, pick } from "./errors.ts";
import type { Shape } from "./node.ts";

export type Aggregate = "count" | "countIf" | "countDistinct" | "sum" | "min" | "max";

/** A total of one column, which a sink computes. */
export interface Measure<Column extends string | null = string | null, Kind extends Aggregate = Aggregate> {
  readonly aggregate: Kind;
  readonly column: Column;
}

/** A measure worked out from others: those of its own cube by name, and any other as `cube.measure`. */
export interface Formula<Part extends string = string> {
  readonly aggregate: "ratio" | "runningTotal" | "closing";
  readonly column: null;
  readonly parts: readonly Part[];
  readonly scale?: number;
}

/** Totals that may be added up, over time or over groups. */
export const ADDITIVE = ["count", "countIf", "sum"] as const;
export type Additive = (typeof ADDITIVE)[number];

const measureOf =
  <Kind extends Aggregate>(aggregate: Kind) =>
  <const Column extends string>(column: Column): Measure<Column, Kind> => ({ aggregate, column });

/** Counts the rows in which a flag is true. */
export const countIf = measureOf("countIf");
/** Counts different values exactly. Null is not a value. */
export const countDistinct = measureOf("countDistinct");
export const sum = measureOf("sum");
export const min = measureOf("min");
export const max = measureOf("max");

/** One measure over another, divided after grouping and rounded once, halves away from zero. Null over 0. */
export function ratio<const Part extends string>(
  numerator: Part,
  denominator: Part,
  { scale = 4 }: { scale?: number } = {},
): Formula<Part> {
  if (!Number.isInteger(scale) || scale < 0 || scale > 12)
    throw new ModelError(`Cannot give a ratio ${scale} decimal places: use 0 to 12`);
  return { aggregate: "ratio", column: null, parts: [numerator, denominator], scale };
}

/** A count or a sum, from the beginning of time to the end of each period. */
export function runningTotal<const Part extends string>(measure: Part): Formula<Part> {
  return { aggregate: "runningTotal", column: null, parts: [measure] };
}

/** On a table with history: a count or a sum over the rows as they stood at the end of each period. */
export function closing<const Part extends string>(measure: Part): Formula<Part> {
  return { aggregate: "closing", column: null, parts: [measure] };
}

const ACCEPTED_KINDS: Partial<Record<Aggregate, readonly string[]>> = {
  countIf: ["flag"],
  sum: ["integer", "decimal"],
  min: ["integer", "decimal", "time", "date"],
  max: ["integer", "decimal", "time", "date"],
};

export function resultType(
  member: string,
  { aggregate, column }: Measure,
  columns: Shape["columns"],
): ColumnType {
  if (column === null) return { kind: "integer" };
  const type = pick(columns, column, `the measure ${member}`);
  const accepted = ACCEPTED_KINDS[aggregate];
  if (accepted && !accepted.includes(type.kind)) {
    throw new ModelError(
      `Cannot compute ${member}: ${aggregate} takes ${accepted.join(" or ")}, not ${type.kind}`,
    );
  }
  return aggregate.startsWith("count") ? { kind: "integer" } : type;
}

export function isAdditive({ aggregate }: Measure | Formula): boolean {
  return ADDITIVE.some((additive) => additive === aggregate);
}
