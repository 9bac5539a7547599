import type { ColumnType, Row } from "./column.ts";
import { checkName, ModelError, pick } from "./errors.ts";
import { keeping, type Name } from "./picks.ts";
import type { Table, TableSpec } from "./table.ts";

export type Aggregate = "count" | "countIf" | "countDistinct" | "sum" | "min" | "max";

export interface Measure<Column extends string | null = string | null> {
  readonly aggregate: Aggregate;
  readonly column: Column;
}

type MeasureOf = <const Column extends string>(column: Column) => Measure<Column>;

/** Counts the rows in which a flag is true. */
export const countIf: MeasureOf = (column) => ({ aggregate: "countIf", column });
/** Counts different values exactly. Null is not a value. */
export const countDistinct: MeasureOf = (column) => ({ aggregate: "countDistinct", column });
export const sum: MeasureOf = (column) => ({ aggregate: "sum", column });
export const min: MeasureOf = (column) => ({ aggregate: "min", column });
export const max: MeasureOf = (column) => ({ aggregate: "max", column });

export interface CubeOptions<R extends Row> {
  /** The table's time is always a dimension, named `time`. */
  readonly dimensions: readonly Name<R>[];
  /** `count` is always a measure. */
  readonly measures?: Readonly<Record<string, Measure<Name<R>>>>;
  /** Shows only the rows with these values. */
  readonly where?: Partial<R>;
  readonly description?: string;
}

/** The members of a table that queries may name. */
export interface Cube {
  readonly name: string;
  readonly description: string;
  readonly table: TableSpec;
  /** The column behind each dimension. */
  readonly dimensions: Readonly<Record<string, string>>;
  readonly measures: Readonly<Record<string, Measure & { readonly type: ColumnType }>>;
  readonly where: Partial<Row>;
}

export function cube<R extends Row>(name: string, table: Table<R>, options: NoInfer<CubeOptions<R>>): Cube {
  checkName(name, "cube");
  const { where = {}, description = table.grain } = options;
  const dimensions = { ...keeping(options.dimensions), ...(table.time && { time: table.time }) };
  for (const column of [...Object.values(dimensions), ...Object.keys(where)]) {
    pick(table.columns, column, `the cube ${name}`);
  }
  const declared: Record<string, Measure> = {
    count: { aggregate: "count", column: null },
    ...options.measures,
  };
  const measures = Object.entries(declared).map(([member, measure]) => {
    checkName(member, "measure");
    if (member in dimensions) throw new ModelError(`Cannot make ${name}.${member} a measure and a dimension`);
    return [member, { ...measure, type: resultType(`${name}.${member}`, measure, table) }] as const;
  });
  return { name, description, table, dimensions, measures: Object.fromEntries(measures), where };
}

const ACCEPTED_KINDS: Partial<Record<Aggregate, readonly string[]>> = {
  countIf: ["flag"],
  sum: ["integer", "decimal"],
  min: ["integer", "decimal", "time", "date"],
  max: ["integer", "decimal", "time", "date"],
};

function resultType(member: string, { aggregate, column }: Measure, table: TableSpec): ColumnType {
  if (column === null) return { kind: "integer" };
  const type = pick(table.columns, column, `the measure ${member}`);
  const accepted = ACCEPTED_KINDS[aggregate];
  if (accepted && !accepted.includes(type.kind)) {
    throw new ModelError(
      `Cannot compute ${member}: ${aggregate} takes ${accepted.join(" or ")}, not ${type.kind}`,
    );
  }
  return aggregate.startsWith("count") ? { kind: "integer" } : type;
}
