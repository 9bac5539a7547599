import type { Bridge } from "./bridge.ts";
import type { ColumnType, Row } from "./column.ts";
import { checkName, ModelError, pick } from "./errors.ts";
import { type Formula, isAdditive, type Measure, resultType } from "./measures.ts";
import { familyOf, keeping, type Name } from "./picks.ts";
import { type Rollup, type RollupOptions, rollupsOf } from "./rollup.ts";
import { hasHistory, type Table, type TableSpec } from "./table.ts";

type MeasureName<Own extends string> = NoInfer<Own> | "count" | `${string}.${string}`;

export interface CubeOptions<R extends Row, Own extends string = string> {
  /** The table's time is always a dimension, named `time`. */
  readonly dimensions: readonly Name<R>[];
  /** `count` is always a measure. */
  readonly measures?: Readonly<Record<Own, Measure<Name<R>> | Formula<MeasureName<Own>>>>;
  /** Dimensions of which a row may have several values. */
  readonly bridges?: Readonly<Record<string, Bridge<Name<R>>>>;
  /** Dimensions to drill down along, the widest first. */
  readonly hierarchies?: Readonly<Record<string, readonly Name<R>[]>>;
  /** Shows only the rows with these values. */
  readonly where?: Partial<R>;
  /** Summaries to keep, in place of the usual ones. They change how soon an answer comes, and never the answer. */
  readonly rollups?: readonly RollupOptions<Name<R>, NoInfer<Own> | "count">[];
  readonly description?: string;
}

export type CubeMeasure = (Measure | Formula) & { readonly type: ColumnType };

/** The members of a table that queries may name. */
export interface Cube {
  readonly name: string;
  readonly description: string;
  readonly table: TableSpec;
  /** The column behind each dimension. For a bridged one, the column that leads to the bridge. */
  readonly dimensions: Readonly<Record<string, string>>;
  /** A formula's parts are full names here. */
  readonly measures: Readonly<Record<string, CubeMeasure>>;
  readonly bridges: Readonly<Record<string, Bridge>>;
  readonly hierarchies: Readonly<Record<string, readonly string[]>>;
  readonly where: Partial<Row>;
  readonly rollups: readonly Rollup[];
}

export function cube<R extends Row, Own extends string = never>(
  name: string,
  table: Table<R>,
  options: CubeOptions<NoInfer<R>, Own>,
): Cube {
  checkName(name, "cube");
  const { where = {}, description = table.grain, bridges = {}, hierarchies = {} } = options;
  const user = `the cube ${name}`;
  const levels = Object.values(hierarchies).flat();
  const dimensions: Record<string, string> = {
    ...keeping([...options.dimensions, ...levels]),
    ...(table.time && { time: table.time }),
  };
  for (const column of [...Object.values(dimensions), ...Object.keys(where)])
    pick(table.columns, column, user);
  const unbridged = { ...dimensions };
  for (const member of Object.keys(hierarchies)) checkName(member, "hierarchy");
  for (const [member, { on }] of Object.entries(bridges)) {
    checkName(member, "dimension");
    if (Object.hasOwn(dimensions, member) || familyOf(pick(table.columns, on, user)) !== "id")
      throw new ModelError(`Cannot bridge ${name}.${member}: it needs a new name, and "${on}" an id or text`);
    dimensions[member] = on;
  }
  const declared: Record<string, Measure | Formula> = {
    count: { aggregate: "count", column: null },
    ...options.measures,
  };
  const measures = Object.entries(declared).map(([member, measure]) => {
    checkName(member, "measure");
    if (member in dimensions) throw new ModelError(`Cannot make ${name}.${member} a measure and a dimension`);
    return [member, resolved(name, member, measure, declared, table)] as const;
  });
  return {
    name,
    description,
    table,
    dimensions,
    measures: Object.fromEntries(measures),
    bridges,
    hierarchies,
    where,
    rollups: rollupsOf(
      { name, table, dimensions: unbridged, measures: declared, filtered: Object.keys(where) },
      options.rollups,
    ),
  };
}

function resolved(
  cube: string,
  member: string,
  measure: Measure | Formula,
  declared: Readonly<Record<string, Measure | Formula>>,
  table: TableSpec,
): CubeMeasure {
  const name = `${cube}.${member}`;
  if (!("parts" in measure)) return { ...measure, type: resultType(name, measure, table.columns) };
  const { aggregate, scale } = measure;
  const parts = measure.parts.map((part) => (part.includes(".") ? part : `${cube}.${part}`));
  if (aggregate === "ratio") return { ...measure, parts, type: { kind: "decimal", scale } };

  const part = declared[measure.parts[0] ?? ""];
  if (!part || "parts" in part || !isAdditive(part))
    throw new ModelError(`Cannot compute ${name}: ${measure.parts} is not a count or a sum of this cube`);
  if (aggregate === "closing" && !(hasHistory(table) && table.time === "valid_from"))
    throw new ModelError(`Cannot compute ${name}: its table needs history, and valid_from as its time`);
  if (!table.time) throw new ModelError(`Cannot compute ${name}: its table needs a time`);
  return { ...measure, parts, type: resultType(name, part, table.columns) };
}

/** A ratio may rest on other cubes, so only the whole model can check it. */
export function checkRatios(cubes: readonly Cube[]): void {
  const measures = new Map(
    cubes.flatMap((cube) => Object.entries(cube.measures).map(([own, it]) => [`${cube.name}.${own}`, it])),
  );
  for (const [name, measure] of measures) {
    for (const part of measure.aggregate === "ratio" ? measure.parts : []) {
      const found = measures.get(part);
      if (!found) throw new ModelError(`Cannot compute ${name}: there is no measure ${part}`);
      if (found.aggregate === "ratio" || !/integer|decimal/.test(found.type.kind))
        throw new ModelError(`Cannot compute ${name}: ${part} must be a number, and not itself a ratio`);
    }
  }
}
