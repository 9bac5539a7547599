import type { Zone } from "../calendar/mod.ts";
import type { Aggregate, ColumnType, Grain, TableSchema, Value } from "../model/mod.ts";

/** A column of the answer, taken from a column of the table. With a grain, it is the start of its period. */
export interface Field {
  readonly name: string;
  readonly column: string;
  readonly type: ColumnType;
  readonly grain?: Grain | undefined;
}

/** Counts and sums of no rows are 0. */
export interface Total {
  readonly name: string;
  readonly aggregate: Aggregate;
  readonly column: string | null;
  readonly type: ColumnType;
}

export type Comparison = "<" | "<=" | ">" | ">=";
export type TextMatch = "contains" | "startsWith" | "endsWith";

/**
 * True or false, never unknown: a test of null is false, so its `not` is true.
 * `of` is a column in `where`, and a total's name in `having`.
 */
export type Condition =
  | { readonly test: "and" | "or"; readonly all: readonly Condition[] }
  | { readonly test: "not"; readonly inner: Condition }
  | { readonly test: "null"; readonly of: string }
  | { readonly test: "in"; readonly of: string; readonly values: readonly Value[] }
  | { readonly test: "inPlan"; readonly of: string; readonly plan: Plan }
  | { readonly test: Comparison; readonly of: string; readonly value: Value }
  /** Ignores case. */
  | { readonly test: TextMatch; readonly of: string; readonly text: string }
  /** Has one word of a search, as `spellingOf` spells it. */
  | { readonly test: "word"; readonly of: string; readonly text: string };

/** Nulls come last either way, ids sort by length and then as text, and text by its UTF-8 bytes. */
export interface Ordering {
  readonly name: string;
  readonly descending: boolean;
}

/** The one form in which anything is asked of a sink. Its rows are keyed by the names of fields and totals. */
export interface Plan {
  readonly table: TableSchema;
  readonly fields: readonly Field[];
  /** Whether rows are grouped by the fields. If not, each total is that of its own row. */
  readonly grouped: boolean;
  readonly totals: readonly Total[];
  readonly where: Condition;
  readonly having: Condition;
  readonly order: readonly Ordering[];
  readonly limit: number | null;
  readonly offset: number;
  readonly zone: Zone;
}

/** Two plans that each group by one field, the key. A key's figure is its first total less the others, or 0 with no row. */
export interface Pairing {
  readonly own: Plan;
  readonly other: Plan;
  /** How far a key's figures may differ. If null, the other plan only has to have the key. */
  readonly tolerance: number | null;
  readonly limit: number;
}

export const and = (...all: Condition[]): Condition => ({ test: "and", all });
export const or = (...all: Condition[]): Condition => ({ test: "or", all });
export const not = (inner: Condition): Condition => ({ test: "not", inner });
export const isNull = (of: string): Condition => ({ test: "null", of });
export const ALWAYS: Condition = and();

/** Every column of every row, in no order. */
export function wholeTable(table: TableSchema, zone: Zone): Plan {
  const fields = Object.entries(table.columns).map(([name, type]) => ({ name, column: name, type }));
  return {
    table,
    fields,
    grouped: false,
    totals: [],
    where: ALWAYS,
    having: ALWAYS,
    order: [],
    limit: null,
    offset: 0,
    zone,
  };
}

/** The conditions that hold no others. */
export function leavesOf(condition: Condition): Extract<Condition, { of: string }>[] {
  if (condition.test === "not") return leavesOf(condition.inner);
  return "all" in condition ? condition.all.flatMap(leavesOf) : [condition];
}

/** The conditions that must all hold. */
export function conjunctsOf(condition: Condition): Condition[] {
  if (!("all" in condition)) return [condition];
  return condition.test === "and" || condition.all.length === 1
    ? condition.all.flatMap(conjunctsOf)
    : [condition];
}

/** The table's columns that a plan reads. */
export function columnsOf({ fields, totals, where }: Plan): string[] {
  const named = [...fields, ...totals].flatMap(({ column }) => column ?? []);
  return [...new Set([...named, ...leavesOf(where).map(({ of }) => of)])];
}
