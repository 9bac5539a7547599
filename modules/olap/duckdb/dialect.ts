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

  constructor(readonly shortcut?: SqlDialect["shortcut"]) {}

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

  /** Time is cut into cells with at most one change each. A CASE with a branch for each takes too long to plan. */
  offsetAt(time: string, [first, ...changes]: readonly OffsetPeriod[]): string {
    const times = changes.map(({ fromMs }) => fromMs);
    const [startMs = 0, endMs = 0] = [times[0], times.at(-1)];
    const gapsMs = times.slice(1).map((ms, at) => ms - (times[at] as number));
    const cellMs = Math.min(endMs - startMs + 1, ...gapsMs);
    const cellOf = (ms: number): number => Math.floor((ms - startMs) / cellMs);
    // A cell has the offset that it begins with, and the time of the next change.
    const [offsetsMs, nextMs]: [number[], number[]] = [[first?.offsetMs ?? 0], []];
    for (const { fromMs, offsetMs } of changes) {
      while (nextMs.push(fromMs) <= cellOf(fromMs)) offsetsMs.push(offsetsMs.at(-1) as number);
      offsetsMs.push(offsetMs);
    }
    const cell = `(least(greatest(${time}, ${startMs}), ${endMs}) - (${startMs})) // ${cellMs} + 1`;
    return `('[${offsetsMs}]'::BIGINT[])[${cell} + (${time} >= ('[${nextMs}]'::BIGINT[])[${cell}])::BIGINT]`;
  }

  firstDayOf(period: string, day: string): string {
    return `(date_trunc('${period}', DATE '1970-01-01' + ${day}::INTEGER)::DATE - DATE '1970-01-01')`;
  }

  divide(dividend: string, divisor: number): string {
    return `(${dividend} // ${divisor})`;
  }
}
