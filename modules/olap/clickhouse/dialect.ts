import type { OffsetPeriod } from "../../calendar/mod.ts";
import type { ColumnKind, ColumnType, TableSchema, Value } from "../../model/mod.ts";
import type { Condition, TextMatch } from "../../query/mod.ts";
import { SHARD_COLUMN } from "../shard-writer.ts";
import { SHARDS_MAX } from "../sink.ts";
import { quote, type SqlAggregate, type SqlDialect } from "../sql/dialect.ts";
import { type Layout, timeSql, UNTIMED_MS } from "./layout.ts";
import { literal } from "./literal.ts";

const TO_INTEGER: Partial<Record<ColumnKind, string>> = {
  time: "toUnixTimestamp64Milli",
  date: "toInt32",
  decimal: "reinterpretAsInt64",
};

/** The calendar repeats every 400 years, which is all that the date functions of older servers cover. */
const CYCLE = { start: "toDate32('1900-01-01')", startDay: -25_567, days: 146_097 };

/** Lowering a whole text would make two characters of İ, and a final ς of some Σ. */
const lowered = (sql: string): string => `lowerUTF8(replaceAll(replaceAll(${sql}, 'İ', 'i'), 'Σ', 'σ'))`;

export class ClickHouseDialect implements SqlDialect {
  readonly parameter = literal;

  constructor(private readonly layout: Layout) {}

  relation({ name }: TableSchema): string {
    return `${this.layout.stored(name)} FINAL`;
  }

  column({ columns, time }: TableSchema, name: string): string {
    if (name === SHARD_COLUMN) return `(_batch % ${SHARDS_MAX})`;
    const convert = TO_INTEGER[(columns[name] as ColumnType).kind];
    const sql = convert ? `${convert}(${quote(name)})` : quote(name);
    return name === time ? `nullIf(${sql}, ${UNTIMED_MS})` : sql;
  }

  testTime(_table: TableSchema, condition: Condition): string | undefined {
    if (condition.test === "null") return `${quote(condition.of)} = ${timeSql(UNTIMED_MS)}`;
    if (!("value" in condition) || !Number.isSafeInteger(condition.value)) return undefined;
    const time = quote(condition.of);
    return `(${time} ${condition.test} ${timeSql(Number(condition.value))} AND ${time} > ${timeSql(UNTIMED_MS)})`;
  }

  isAmong(expression: string, values: readonly Value[]): string {
    // Beside a fraction, which equals nothing stored, the whole list would be read as floats.
    const whole = values.filter((value) => typeof value !== "number" || Number.isSafeInteger(value));
    return whole.length > 0 ? `${expression} IN (${whole.map(literal)})` : "false";
  }

  matches(expression: string, test: TextMatch, text: string): string {
    const both = `${lowered(expression)}, ${lowered(literal(text))}`;
    return test === "contains" ? `position(${both}) > 0` : `${test}(${both})`;
  }

  finds(expression: string, pattern: string): string {
    return `match(${expression}, ${literal(pattern)})`;
  }

  total(aggregate: SqlAggregate, expression: string): string {
    if (aggregate === "countDistinct") return `uniqExact(${expression})`;
    // A sum of Int64 wraps around in silence.
    return aggregate === "sum" ? `sum(toInt128(${expression}))` : `${aggregate}OrNull(${expression})`;
  }

  offsetAt(time: string, offsets: readonly OffsetPeriod[]): string {
    const list = (of: keyof OffsetPeriod): string => `[${offsets.map((period) => period[of])}]::Array(Int64)`;
    return `transform(roundDown(${time}, ${list("fromMs")}), ${list("fromMs")}, ${list("offsetMs")}, toInt64(0))`;
  }

  firstDayOf(period: string, day: string): string {
    const date = `(${CYCLE.start} + positiveModulo(${day} - (${CYCLE.startDay}), ${CYCLE.days}))`;
    return `(${day} - dateDiff('day', dateTrunc('${period}', ${date}), ${date}))`;
  }

  divide(dividend: string, divisor: number): string {
    return `intDiv(${dividend}, ${divisor})`;
  }
}
