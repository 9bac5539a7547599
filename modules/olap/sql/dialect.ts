import type { ColumnType, TableSchema, Value } from "../../model/mod.ts";
import type { TextMatch } from "../../query/mod.ts";

export const quote = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** How one database's SQL differs. An instance serves one statement, and collects its parameters. */
export interface SqlDialect {
  /** A relation with one row for each stored row, and these columns in their stored forms. */
  relation(table: TableSchema, columns: readonly string[]): string;
  /** A placeholder for a value. Users' text never goes into the statement itself. */
  parameter(value: Value): string;
  isAmong(expression: string, values: readonly Value[], type: ColumnType): string;
  /** Ignores case. */
  matches(expression: string, test: TextMatch, text: string): string;
  countDistinct(expression: string): string;
  /** The first day of the period that a day is in, both in epoch days. Weeks start on Monday. */
  firstDayOf(period: "week" | "month" | "quarter" | "year", day: string): string;
  /** Integer division of a multiple of the divisor. */
  divide(dividend: string, divisor: number): string;
}
