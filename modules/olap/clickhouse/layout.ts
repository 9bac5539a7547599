// How tables are stored. A write only ever adds rows: of those with the same time and key, the one of the latest
// batch counts, and it may be a tombstone. FINAL applies that rule to whatever has not been merged yet.
import type { Zone } from "../../calendar/mod.ts";
import type { ColumnType, TableSchema, TableSpec } from "../../model/mod.ts";
import { quote } from "../sql/dialect.ts";
import { literal } from "./literal.ts";

/** Stands for null in a table's time, and is before any real one. With a nullable sort key, FINAL would merge every row. */
export const UNTIMED_MS = -3e14;

/** Each month between these has a partition. All earlier times share one, and so do all later ones. */
const PARTITIONED_MS = [Date.UTC(1999, 11, 15), Date.UTC(2060, 0, 15)];

export const timeSql = (timeMs: number): string => `fromUnixTimestamp64Milli(toInt64(${timeMs}))`;

export const sortKeyOf = ({ time, key }: TableSchema): string[] => [
  ...new Set(time === null ? key : [time, ...key]),
];

/** The names and definitions of one generation's tables. */
export class Layout {
  /** No name in a model begins with an underscore. */
  readonly prefix: string;
  readonly #timezone: string;

  constructor(
    readonly database: string,
    generation: string,
    { timezone }: Zone,
  ) {
    this.prefix = `_${generation}_`;
    this.#timezone = /^[+-]/.test(timezone) ? `Fixed/UTC${timezone}:00` : timezone;
  }

  stored(table: string): string {
    return `${quote(this.database)}.${quote(this.prefix + table)}`;
  }

  typeOf(table: TableSchema, column: string): string {
    const type = table.columns[column] as ColumnType;
    const plain = this.#plainType(type);
    const full = sortKeyOf(table).includes(column) ? plain : `Nullable(${plain})`;
    return type.repeats ? `LowCardinality(${full})` : full;
  }

  /** `family` goes before the engine's name. */
  tableDdl(table: TableSchema, family: string): string {
    const { name, columns, time } = table;
    const definitions = Object.keys(columns).map(
      (column) =>
        `${quote(column)} ${this.typeOf(table, column)}${column === time ? " CODEC(Delta, LZ4)" : ""}`,
    );
    const [earliest, latest] = PARTITIONED_MS.map(timeSql);
    const placed = (sql: string): string =>
      `PARTITION BY toYYYYMM(least(greatest(${sql}, ${earliest}), ${latest}), '${this.#timezone}') PRIMARY KEY ${sql}`;
    return `CREATE TABLE IF NOT EXISTS ${this.stored(name)} (${definitions.join(", ")}, _batch UInt64, _deleted UInt8)
      ENGINE = ${family}ReplacingMergeTree(_batch, _deleted) ${time === null ? "" : placed(quote(time))}
      ORDER BY (${sortKeyOf(table).map(quote).join(", ")})`;
  }

  /** Rows with no time are a branch of their own, so that a reader's test of the time reaches the index. */
  viewDdl({ name, columns, time, grain }: TableSpec): string {
    const select = (shown: (column: string) => string): string =>
      `SELECT ${Object.keys(columns).map(shown).join(", ")} FROM ${this.stored(name)} AS _stored FINAL`;
    const branch = (test: string, shown: (column: string) => string): string =>
      `${select(shown)} WHERE _stored.${quote(time ?? "")} ${test} ${timeSql(UNTIMED_MS)}`;
    const untimed = (column: string): string =>
      column === time ? `NULL AS ${quote(column)}` : quote(column);
    const rows = time === null ? select(quote) : `${branch(">", quote)} UNION ALL ${branch("=", untimed)}`;
    return `CREATE OR REPLACE VIEW ${quote(this.database)}.${quote(name)}
      DEFINER = CURRENT_USER SQL SECURITY DEFINER AS (${rows}) COMMENT ${literal(grain)}`;
  }

  #plainType({ kind, scale = 0 }: ColumnType): string {
    return {
      id: "String",
      text: "String",
      integer: "Int64",
      decimal: `Decimal(18, ${scale})`,
      flag: "Bool",
      time: `DateTime64(3, '${this.#timezone}')`,
      date: "Date32",
      hash: "UInt64",
    }[kind];
  }
}
