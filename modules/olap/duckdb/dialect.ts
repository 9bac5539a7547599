import type { OffsetPeriod } from "../../calendar/mod.ts";
import type { TableSchema, Value } from "../../model/mod.ts";
import type { TextMatch } from "../../query/mod.ts";
import { quote, type SqlAggregate, type SqlDialect } from "../sql/dialect.ts";
import { LABELS } from "./layout.ts";
import type { Statement } from "./protocol.ts";

const TEXT_FUNCTIONS: Record<TextMatch, string> = {
  contains: "contains",
  startsWith: "starts_with",
  endsWith: "ends_with",
};
/** Up to here DuckDB can test values against its blocks' ranges. A longer list is better joined. */
const INLINE_LIST_MAX = 16;

export class DuckDbDialect implements SqlDialect {
  readonly labels = quote(LABELS.name);
  readonly #parameters: (Value | readonly Value[])[] = [];
  readonly #tables: string[] = [];

  /** The statement that this instance has helped to write. */
  statement(sql: string): Statement {
    return { sql, parameters: this.#parameters, tables: this.#tables };
  }

  relation({ name }: TableSchema): string {
    this.#tables.push(name);
    return quote(name);
  }

  column(_table: TableSchema, name: string): string {
    return quote(name);
  }

  parameter(value: Value | readonly Value[]): string {
    return `$${this.#parameters.push(value)}`;
  }

  isAmong(expression: string, values: readonly Value[]): string {
    if (values.length > INLINE_LIST_MAX) return `${expression} IN (SELECT unnest(${this.parameter(values)}))`;
    return `${expression} IN (${values.map((value) => this.parameter(value))})`;
  }

  matches(expression: string, test: TextMatch, text: string): string {
    return `${TEXT_FUNCTIONS[test]}(lower(${expression}), lower(${this.parameter(text)}))`;
  }

  finds(expression: string, pattern: string): string {
    return `regexp_matches(${expression}, ${this.parameter(pattern)})`;
  }

  total(aggregate: SqlAggregate, expression: string): string {
    return aggregate === "countDistinct" ? `count(DISTINCT ${expression})` : `${aggregate}(${expression})`;
  }

  /** A search that tries the latest offset first, which for most zones is the only one ever needed. */
  offsetAt(time: string, offsets: readonly OffsetPeriod[], split = offsets.length - 1): string {
    const later = offsets.slice(split);
    if (split === 0) return `(${later[0]?.offsetMs})`;
    const halved = (part: typeof offsets): string => this.offsetAt(time, part, part.length >> 1);
    return `CASE WHEN ${time} >= ${later[0]?.fromMs} THEN ${halved(later)} ELSE ${halved(offsets.slice(0, split))} END`;
  }

  firstDayOf(period: string, day: string): string {
    return `(date_trunc('${period}', DATE '1970-01-01' + ${day}::INTEGER)::DATE - DATE '1970-01-01')`;
  }

  divide(dividend: string, divisor: number): string {
    return `(${dividend} // ${divisor})`;
  }
}
