import {
  BIGINT,
  BOOLEAN,
  DOUBLE,
  type DuckDBType,
  type DuckDBValue,
  LIST,
  listValue,
  UBIGINT,
  VARCHAR,
} from "@duckdb/node-api";
import type { TableSchema, Value } from "../../model/mod.ts";
import type { TextMatch } from "../../query/mod.ts";
import { quote, type SqlDialect } from "../sql/dialect.ts";
import { LABELS } from "./layout.ts";

const TEXT_FUNCTIONS: Record<TextMatch, string> = {
  contains: "contains",
  startsWith: "starts_with",
  endsWith: "ends_with",
};
/** Up to here DuckDB can test values against its blocks' ranges. A longer list is better joined. */
const INLINE_LIST_MAX = 16;

export class DuckDbDialect implements SqlDialect {
  readonly values: DuckDBValue[] = [];
  readonly types: DuckDBType[] = [];

  /** DuckDB keeps a view's unused joins, so each query joins only the labels that it reads. */
  relation({ name, columns }: TableSchema, used: readonly string[]): string {
    const labels = used.filter((column) => columns[column]?.kind === "label");
    if (labels.length === 0) return quote(name);
    const texts = labels.map((column, at) => `l${at}.text AS ${quote(column)}`);
    const joins = labels.map(
      (column, at) => `LEFT JOIN ${LABELS} l${at} ON l${at}.code = t.${quote(column)}`,
    );
    return `(SELECT t.* REPLACE (${texts.join(", ")}) FROM ${quote(name)} t ${joins.join(" ")})`;
  }

  parameter(value: Value): string {
    const type = typeOf([value]);
    return this.#bind(inType(value, type), type);
  }

  isAmong(expression: string, values: readonly Value[]): string {
    if (values.length <= INLINE_LIST_MAX)
      return `${expression} IN (${values.map((value) => this.parameter(value))})`;
    const type = typeOf(values);
    const list = this.#bind(listValue(values.map((value) => inType(value, type))), LIST(type));
    return `${expression} IN (SELECT unnest(${list}))`;
  }

  matches(expression: string, test: TextMatch, text: string): string {
    return `${TEXT_FUNCTIONS[test]}(lower(${expression}), lower(${this.parameter(text)}))`;
  }

  countDistinct(expression: string): string {
    return `count(DISTINCT ${expression})`;
  }

  firstDayOf(period: string, day: string): string {
    return `(date_trunc('${period}', DATE '1970-01-01' + ${day}::INTEGER)::DATE - DATE '1970-01-01')`;
  }

  divide(dividend: string, divisor: number): string {
    return `(${dividend} // ${divisor})`;
  }

  #bind(value: DuckDBValue, type: DuckDBType): string {
    this.types.push(type);
    return `$${this.values.push(value)}`;
  }
}

function typeOf(values: readonly Value[]): DuckDBType {
  const [first] = values;
  if (typeof first === "number") return values.every(Number.isInteger) ? BIGINT : DOUBLE;
  return typeof first === "bigint" ? UBIGINT : typeof first === "boolean" ? BOOLEAN : VARCHAR;
}

function inType(value: Value, type: DuckDBType): DuckDBValue {
  return type === BIGINT ? BigInt(value as number) : value;
}
