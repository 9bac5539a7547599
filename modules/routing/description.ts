import { ChangeSource, type ChangeSourceSpec, type Cube, cube, sum, table } from "../model/mod.ts";
import { columnOf } from "./column-types.ts";

export interface ColumnDescription {
  /** The name of one of the model's column types, or such as `decimal(4)`. */
  readonly type: string;
  /** The fields that hold it, as the source names them, to try in turn. */
  readonly from: readonly string[];
}

/** One source table and its cube, as plain data. Every name but `table` and each `from` is plain. */
export interface TableDescription {
  readonly kind: "fact" | "dimension";
  readonly table: string;
  readonly cube: string;
  /** Empty for a table that has none. */
  readonly key: readonly string[];
  /** A fact's row must have it. */
  readonly time: string | null;
  readonly columns: Readonly<Record<string, ColumnDescription>>;
}

/** The rows that exist now, with `count`, `time`, a dimension for each column and `sum_<column>` for each number. */
export function cubeOf(description: TableDescription, source: ChangeSourceSpec): Cube {
  const { kind, key, time } = description;
  const columns = Object.entries(description.columns).map(
    ([name, { type, from }]) => [name, columnOf(type).at(...from)] as const,
  );
  const from = new ChangeSource(source).table(description.table, {
    key,
    eventTime: kind === "fact" && time !== null ? time : [],
    columns: Object.fromEntries(columns),
  });
  const stored = table(`${kind === "fact" ? "dwd" : "dim"}_routed_${description.cube}`, {
    grain: `one row per row of ${description.table}`,
    time: time ?? undefined,
    from,
  });
  const summed = columns.filter(
    ([name, { type }]) =>
      (type.kind === "integer" || type.kind === "decimal") &&
      !Object.hasOwn(description.columns, `sum_${name}`),
  );
  return cube(description.cube, stored, {
    dimensions: columns.map(([name]) => name),
    measures: Object.fromEntries(summed.map(([name]) => [`sum_${name}`, sum(name)])),
  });
}
