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
  readonly timezone: string;

  constructor(
    readonly database: string,
    readonly generation: string,
    { timezone }: Zone,
  ) {
    this.timezone = /^[+-]/.test(timezone) ? `Fixed/UTC${timezone}:00` : timezone;
  }

  /** No name in a model begins with an underscore. The generation comes last, so that a grant can name a table in them all. */
  storedName(table: string): string {
    return `_${table}_${this.generation}`;
  }

  /** The table that is stored under a name, if it is one of this generation's. */
  tableIn(storedName: string): string | null {
    const table = storedName.slice(1, -1 - this.generation.length);
    return this.storedName(table) === storedName ? table : null;
  }

  qualified(name: string): string {
    return `${quote(this.database)}.${quote(name)}`;
  }

  stored(table: string): string {
    return this.qualified(this.storedName(table));
  }

  typeOf(table: TableSchema, column: string): string {
    const type = table.columns[column] as ColumnType;
    const plain = this.#plainType(type);
    const full = sortKeyOf(table).includes(column) ? plain : `Nullable(${plain})`;
    return type.repeats ? `LowCardinality(${full})` : full;
  }

  /** Both are SQL. */
  partitionOf(time: string): string {
    const [earliest, latest] = PARTITIONED_MS.map(timeSql);
    return `toYYYYMM(least(greatest(${time}, ${earliest}), ${latest}), '${this.timezone}')`;
  }

  /** `family` goes before the engine's name. */
  tableDdl(table: TableSchema, family: string): string {
    const { name, columns, time } = table;
    const definitions = Object.keys(columns).map(
      (column) =>
        `${quote(column)} ${this.typeOf(table, column)}${column === time ? " CODEC(Delta, LZ4)" : ""}`,
    );
    const placed = (sql: string): string => `PARTITION BY ${this.partitionOf(sql)} PRIMARY KEY ${sql}`;
    return `CREATE TABLE IF NOT EXISTS ${this.stored(name)} (${definitions.join(", ")}, _batch UInt64, _deleted UInt8)
      ENGINE = ${family}ReplacingMergeTree(_batch, _deleted) ${time === null ? "" : placed(quote(time))}
      ORDER BY (${sortKeyOf(table).map(quote).join(", ")})`;
  }

  /**
   * A reader's test of the time must reach the index. So rows with no time are a branch of their own, and
   * the view runs with its reader's rights: the server pushes no filter into one that has its definer's.
   */
  rowsSql({ name, columns, time }: TableSchema): string {
    const select = (shown: (column: string) => string): string =>
      `SELECT ${Object.keys(columns).map(shown).join(", ")} FROM ${this.stored(name)} AS _stored FINAL`;
    const branch = (test: string, shown: (column: string) => string): string =>
      `${select(shown)} WHERE _stored.${quote(time ?? "")} ${test} ${timeSql(UNTIMED_MS)}`;
    const untimed = (column: string): string =>
      column === time ? `NULL AS ${quote(column)}` : quote(column);
    return time === null ? select(quote) : `${branch(">", quote)} UNION ALL ${branch("=", untimed)}`;
  }

  viewDdl(table: TableSpec): string {
    return `CREATE OR REPLACE VIEW ${this.qualified(table.name)} AS (${this.rowsSql(table)}) COMMENT ${literal(table.grain)}`;
  }

  #plainType({ kind, scale = 0 }: ColumnType): string {
    return {
      id: "String",
      text: "String",
      integer: "Int64",
      decimal: `Decimal(18, ${scale})`,
      flag: "Bool",
      time: `DateTime64(3, '${this.timezone}')`,
      date: "Date32",
      hash: "UInt64",
    }[kind];
  }
}
