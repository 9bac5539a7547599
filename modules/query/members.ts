import { type Bridge, type ColumnType, type Cube, familyOf, GRAINS, type Measure } from "../model/mod.ts";
import { invalid, QueryError, suggest } from "./errors.ts";
import { changeOf, type Figure, figureOf, ratioOf } from "./figures.ts";
import type { Field } from "./plan.ts";

/** With a bridge, the column is the fact's that leads to it, and the type is that of the bridge's value. */
export interface Dimension extends Field {
  readonly bridge?: Bridge | undefined;
}

const COMPARISONS = ["previous", "change"];

/** Finds members by their full names. */
export class Members {
  constructor(private readonly cubes: readonly Cube[]) {}

  isMeasure(name: string): boolean {
    return Object.hasOwn(this.cubeOf(name).measures, name.split(".")[1] ?? "");
  }

  /** Also as `cube.amount.previous` and `cube.amount.change`. */
  measure(name: string): Figure {
    if (!this.isMeasure(name))
      invalid(`Cannot use ${this.dimension(name).name} as a measure: put it in dimensions`);
    const [cube, member, ...suffixes] = name.split(".");
    const [plain, suffix] = [`${cube}.${member}`, suffixes.join(".")];
    if (suffixes.length > 0 && !COMPARISONS.includes(suffix))
      throw unknown(name, suffixed(plain, COMPARISONS));
    const figure = this.#figure(plain, suffix === "previous");
    if (suffix !== "change") return figure;
    if (/time|date/.test(figure.type.kind)) invalid(`Cannot compute ${name}: ${plain} is not a number`);
    return changeOf(name, figure, this.#figure(plain, true));
  }

  /** Also as `cube.time.hour`. */
  dimension(name: string): Dimension {
    if (this.isMeasure(name)) invalid(`Cannot use ${name} as a dimension: put it in measures`);
    const cube = this.cubeOf(name);
    const [, member = "", suffix, ...rest] = name.split(".");
    const found = dimensionIn(cube, member, name);
    if (!found || rest.length > 0) throw unknown(name, namesIn(cube));
    if (suffix === undefined) return found;
    if (found.type.kind !== "time")
      invalid(`Cannot group ${cube.name}.${member} by ${suffix}: it is not a time`);
    const grain = GRAINS.find((known) => known === suffix);
    if (!grain) throw unknown(name, suffixed(`${cube.name}.${member}`, GRAINS));
    return { ...found, grain };
  }

  /** Cubes share a dimension if they have it under the same name, with the same type. */
  shared(name: string, cube: Cube): Dimension {
    const { type, grain } = this.dimension(name);
    const own = dimensionIn(cube, name.split(".")[1] ?? "", name);
    if (own && familyOf(own.type) === familyOf(type) && own.type.scale === type.scale)
      return grain ? { ...own, grain } : own;
    const named = this.cubeOf(name);
    const common = Object.keys(named.dimensions).filter((member) => Object.hasOwn(cube.dimensions, member));
    return invalid(
      `Cannot use ${name} with measures of ${cube.name}, which has no such dimension. The two cubes share ${common.join(", ") || "none"}`,
    );
  }

  cubeOf(member: string): Cube {
    const [prefix, ...rest] = member.split(".");
    const cube = this.cubes.find(({ name }) => name === prefix);
    if (cube) return cube;
    const all = this.cubes.flatMap(namesIn);
    const namesakes = all.filter((name) => name.endsWith(`.${rest.join(".") || prefix}`));
    throw unknown(member, namesakes.length > 0 ? namesakes : all);
  }

  #figure(plain: string, previous: boolean): Figure {
    const cube = this.cubeOf(plain);
    const declared = (full: string): Cube["measures"][string] =>
      cube.measures[full.slice(cube.name.length + 1)] as Cube["measures"][string];
    const [name, measure] = [previous ? `${plain}.previous` : plain, declared(plain)];
    const { type } = measure;
    if (!("parts" in measure))
      return figureOf({ cube, total: { name, ...measure }, over: "period", previous });
    const [first = "", second = ""] = measure.parts;
    if (measure.aggregate === "ratio")
      return ratioOf(name, type, this.#figure(first, previous), this.#figure(second, previous));
    return figureOf({
      cube,
      total: { ...(declared(first) as Measure), name, type },
      over: measure.aggregate,
      previous,
    });
  }
}

function dimensionIn({ dimensions, bridges, table }: Cube, member: string, name: string): Dimension | null {
  if (!Object.hasOwn(dimensions, member)) return null;
  const column = dimensions[member] as string;
  const bridge = Object.hasOwn(bridges, member) ? bridges[member] : undefined;
  if (bridge) return { name, column, type: bridge.table.columns[bridge.take] as ColumnType, bridge };
  return { name, column, type: table.columns[column] as ColumnType };
}

function namesIn({ name, measures, dimensions }: Cube): string[] {
  return suffixed(name, [...Object.keys(measures), ...Object.keys(dimensions)]);
}

function suffixed(name: string, suffixes: readonly string[]): string[] {
  return suffixes.map((suffix) => `${name}.${suffix}`);
}

function unknown(name: string, known: readonly string[]): QueryError {
  return new QueryError("unknown_member", `There is no member ${name}. ${suggest(name, known)}`);
}
