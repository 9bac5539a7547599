/** A stored value. Decimals are minor units, times are epoch milliseconds and dates are epoch days. */
export type Value = string | number | boolean | bigint | null;
export type Row = Record<string, Value>;

export type ColumnKind = "id" | "text" | "integer" | "decimal" | "flag" | "time" | "date" | "hash";

export interface ColumnType {
  readonly kind: ColumnKind;
  /** Decimal places, for decimals. */
  readonly scale?: number;
  /** The same few values come again and again, so a sink may store each once. */
  readonly repeats?: boolean;
}

/** How a column is found in a source record. */
export interface Reading {
  /** Field paths to try in turn, where the field is not simply named like the column. */
  readonly paths?: readonly string[];
  readonly required?: boolean;
  /** The source column's own scale, which Debezium leaves out of messages that have no schema. */
  readonly sourceScale?: number;
  /** The source column is a TIMESTAMP, an instant, rather than a DATETIME's wall clock. */
  readonly instant?: boolean;
}

/** A column worked out by a function, which must depend on its arguments alone. */
export interface Computed<Args extends unknown[] = never, V extends Value = Value> {
  readonly type: ColumnType;
  readonly compute: (...args: Args) => V;
}

export class Column<V extends Value = Value> {
  /** Carries the value's type. It has no value at run time. */
  declare readonly value: V;

  constructor(
    readonly type: ColumnType,
    readonly reading: Reading = {},
  ) {}

  /** Reads the first of these fields that holds a value. In a split, `$.` starts at the record's root. */
  at(...paths: string[]): Column<V> {
    return new Column(this.type, { ...this.reading, paths });
  }

  /** A record without this value becomes a dead letter. */
  required(): Column<NonNullable<V>> {
    return new Column(this.type, { ...this.reading, required: true });
  }

  from<Args extends unknown[]>(compute: (...args: Args) => V): Computed<Args, V> {
    return { type: this.type, compute };
  }
}

export type Columns = Record<string, Column>;
export type RowOf<C extends Columns> = { [Name in keyof C]: C[Name]["value"] };

/** The fields of a source record that a column is read from, to try in turn. */
export function pathsOf(name: string, column: Column | undefined): readonly string[] {
  return column?.reading.paths ?? [name];
}

/** An identifier, kept as text and sorted like a number (9 before 11). */
export const id = (): Column<string | null> => new Column({ kind: "id" });

export const text = (): Column<string | null> => new Column({ kind: "text" });

/** Text that repeats a lot, such as a status or a brand's name. */
export const label = (): Column<string | null> => new Column({ kind: "text", repeats: true });

/** An id that repeats a lot, such as a province's or a product's. */
export const code = (): Column<string | null> => new Column({ kind: "id", repeats: true });

export const integer = (): Column<number | null> => new Column({ kind: "integer" });

/** An exact decimal. Model functions see it as a whole number of its smallest unit. */
export const decimal = (scale: number, source: { sourceScale?: number } = {}): Column<number | null> =>
  new Column({ kind: "decimal", scale }, source);

/** An amount in cents. */
export const money = (source: { sourceScale?: number } = {}): Column<number | null> => decimal(2, source);

export const flag = (): Column<boolean | null> => new Column({ kind: "flag" });

/** A DATETIME. Without an offset it is read in the warehouse's time zone. */
export const time = (): Column<number | null> => new Column({ kind: "time" });

/** A MySQL TIMESTAMP, which Maxwell and Debezium write in UTC. */
export const timestamp = (): Column<number | null> => new Column({ kind: "time" }, { instant: true });

export const date = (): Column<number | null> => new Column({ kind: "date" });
