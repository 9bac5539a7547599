import type { OffsetPeriod } from "../../calendar/mod.ts";
import type { Aggregate, TableSchema, Value } from "../../model/mod.ts";
import type { Condition, Plan, TextMatch } from "../../query/mod.ts";

export const quote = (name: string): string => `"${name.replaceAll('"', '""')}"`;

export type SqlAggregate = Exclude<Aggregate, "count" | "countIf">;

/** Rows of a rollup that stand in for some of a plan's rows. */
export interface Shortcut {
  /** Has the table's columns that the plan reads, and only rows of the plan's times. */
  readonly relation: string;
  /** What else its rows must pass. */
  readonly where: Condition;
  /** The column with a part of each total. If null, the totals are distinct counts and it has the values to count. */
  readonly totals: readonly string[] | null;
  /** Picks the table's rows of the plan's times that it does not stand in for, if there are any. */
  readonly rest: Condition | null;
}

/** How one database's SQL differs. An instance serves one statement, and may collect its parameters. */
export interface SqlDialect {
  /** If set, a column that `repeats` holds codes, and this names the relation of each `code` and its `text`. */
  readonly labels?: string;
  /** A relation with one row for each stored row. */
  relation(table: TableSchema): string;
  shortcut?(plan: Plan): Shortcut | undefined;
  /** A column of that relation as a `Row` has it, but for codes: times, dates and decimals are integers. */
  column(table: TableSchema, name: string): string;
  /** Stands for a value. Users' text must have no way to be read as SQL. */
  parameter(value: Value): string;
  /** A test of the table's time in a form that its index can answer, where the usual form is not one. */
  testTime?(table: TableSchema, condition: Condition): string | undefined;
  isAmong(expression: string, values: readonly Value[]): string;
  /** Ignores case, by lowering each character on its own. */
  matches(expression: string, test: TextMatch, text: string): string;
  /** Whether some part of the text fits an expression in RE2's syntax. */
  finds(expression: string, pattern: string): string;
  /** Exact, however large. With no values, a minimum or maximum is null. */
  total(aggregate: SqlAggregate, expression: string): string;
  /** Which of two or more offsets holds at a time. Before the first period, that period's. */
  offsetAt(time: string, offsets: readonly OffsetPeriod[]): string;
  /** The first day of the period that a day is in, both in epoch days. Weeks start on Monday. */
  firstDayOf(period: "week" | "month" | "quarter" | "year", day: string): string;
  /** Integer division of a dividend that is not negative. */
  divide(dividend: string, divisor: number): string;
}
