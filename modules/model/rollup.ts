// What a sink may total ahead of time, and what the graph says about when those totals hold.
import { ModelError, pick } from "./errors.ts";
import type { Formula, Measure } from "./measures.ts";
import type { Node, Picks } from "./node.ts";
import type { TableSpec } from "./table.ts";

export interface RollupOptions<Dimension extends string = string, Own extends string = string> {
  /** The dimensions that a query may group and filter by. */
  readonly by?: readonly Dimension[];
  /** With none, it keeps the different values of `by`, and so counts those over any number of days. */
  readonly measures?: readonly Own[];
  /** The finest granularity that a query may ask for. A day by default. */
  readonly grain?: "hour" | "day";
}

/** A summary of a table, in its columns. */
export interface Rollup {
  readonly table: TableSpec;
  readonly by: readonly string[];
  readonly totals: readonly Measure[];
  readonly grain: "hour" | "day";
}

interface CubeParts {
  readonly name: string;
  readonly table: TableSpec;
  /** Those that are not bridged. */
  readonly dimensions: Readonly<Record<string, string>>;
  readonly measures: Readonly<Record<string, Measure | Formula>>;
  /** The columns that every query of the cube filters by. */
  readonly filtered: readonly string[];
}

export function rollupsOf(
  cube: CubeParts,
  declared: readonly RollupOptions[] = usualRollups(cube),
): Rollup[] {
  const { name, table, dimensions, filtered } = cube;
  const refuse = (reason: string): never => {
    throw new ModelError(`Cannot roll up ${name}: ${reason}`);
  };
  const user = `a rollup of ${name}`;
  return declared.map(({ by = [], measures = [], grain = "day" }) => {
    if (table.time === null) refuse("its table needs a time");
    if (grain !== "hour" && grain !== "day") refuse(`the grain is hour or day, not ${grain}`);
    if (measures.length === 0 && (by.length === 0 || grain === "hour")) refuse("name a measure");
    const columns = new Set([...by.map((member) => pick(dimensions, member, user)), ...filtered]);
    if (columns.has(`${table.time}`)) refuse("leave its time out of by, and give a grain");
    const totals = measures.map((member) => {
      const measure = pick(cube.measures, member, user);
      if ("parts" in measure) return refuse(`${member} is worked out from ${measure.parts}, so name those`);
      return { aggregate: measure.aggregate, column: measure.column };
    });
    return { table, by: [...columns], totals, grain };
  });
}

/** Distinct counts cost ten times what the others do, so they are kept only for whole days. */
function usualRollups({ table, dimensions, measures, filtered }: CubeParts): RollupOptions[] {
  if (table.time === null || filtered.includes(table.time)) return [];
  const all = Object.entries(measures).flatMap(([name, measure]) => ("parts" in measure ? [] : name));
  const cheap = all.filter((name) => measures[name]?.aggregate !== "countDistinct");
  const labels = Object.keys(dimensions).filter((name) => table.columns[`${dimensions[name]}`]?.repeats);
  // A cube may have a `count` of its own.
  if (cheap.length === 0) return all.length > 0 ? [{ measures: all }] : [];
  return [
    { measures: cheap, grain: "hour" },
    ...(cheap.length < all.length ? [{ measures: all }] : []),
    ...labels.map((label) => ({ by: [label], measures: cheap })),
  ];
}

/** The columns, from before its lookups, that these columns of a table follow from while no dimension changes. */
export function columnsBehind(table: TableSpec, columns: readonly string[]): string[] {
  const behind = new Set([...columns, ...(table.time === null ? [] : [table.time])]);
  for (const { on, take } of table.lookups.toReversed()) {
    const picked = Object.entries(take).filter(([name]) => behind.has(name));
    if (picked.some(([, source]) => typeof source !== "string")) return Object.keys(table.node.columns);
    if (picked.length > 0) behind.add(on);
  }
  return [...behind].filter((name) => name in table.node.columns);
}

/** The columns in which rows agree if they agree in this one, as the lines of an order do in its time. */
export function columnsFixedBy(node: Node, column: string): string[] {
  const copies = (picks: Picks, isFixed: (source: string) => boolean): string[] =>
    Object.entries(picks).flatMap(([name, from]) => (typeof from === "string" && isFixed(from) ? name : []));
  const isOnly = (names: readonly string[]): boolean => names.length === 1 && names[0] === column;
  if (isOnly(node.key)) return Object.keys(node.columns);
  if (node.kind === "table" || node.kind === "filter") return columnsFixedBy(node.input, column);
  if (node.kind === "select") {
    const source = node.picks[column];
    const fixed = typeof source === "string" ? columnsFixedBy(node.input, source) : [];
    return copies(node.picks, (from) => fixed.includes(from));
  }
  if (node.kind !== "join" || column in node.take) return [];
  const kept = columnsFixedBy(node.input, column).filter((name) => !(name in node.take));
  return node.mode !== "gather" && isOnly(node.on) ? [...kept, ...copies(node.take, () => true)] : kept;
}
