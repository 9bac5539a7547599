import { type ColumnType, type Cube, GRAINS } from "../model/mod.ts";
import { invalid, QueryError, suggest } from "./errors.ts";
import type { Field, Total } from "./plan.ts";

/** Finds members by their full names, in the one cube that a query is about. */
export class Members {
  readonly cube: Cube;

  constructor(
    private readonly cubes: readonly Cube[],
    firstMember: string,
  ) {
    this.cube = this.#cubeOf(firstMember);
  }

  /** A dimension, also as `cube.time.hour`, or a measure. */
  find(name: string): Field | Total {
    const { cube } = this;
    if (this.#cubeOf(name) !== cube)
      invalid(`Cannot use ${name} with members of ${cube.name}: ask each cube on its own`);
    const [, member = "", suffix, ...rest] = name.split(".");
    const measure = Object.hasOwn(cube.measures, member) ? cube.measures[member] : undefined;
    if (measure && suffix === undefined) return { name, ...measure };

    const column = Object.hasOwn(cube.dimensions, member) ? cube.dimensions[member] : undefined;
    if (column === undefined || rest.length > 0) throw unknown(name, namesIn(cube));
    const type = cube.table.columns[column] as ColumnType;
    if (suffix === undefined) return { name, column, type };
    if (type.kind !== "time") invalid(`Cannot group ${cube.name}.${member} by ${suffix}: it is not a time`);
    const grain = GRAINS.find((known) => known === suffix);
    if (!grain)
      throw unknown(
        name,
        GRAINS.map((known) => `${cube.name}.${member}.${known}`),
      );
    return { name, column, type, grain };
  }

  dimension(name: string): Field {
    const member = this.find(name);
    return "aggregate" in member ? invalid(`Cannot use ${name} as a dimension: put it in measures`) : member;
  }

  measure(name: string): Total {
    const member = this.find(name);
    return "aggregate" in member ? member : invalid(`Cannot use ${name} as a measure: put it in dimensions`);
  }

  #cubeOf(member: string): Cube {
    const [prefix, ...rest] = member.split(".");
    const cube = this.cubes.find(({ name }) => name === prefix);
    if (cube) return cube;
    const all = this.cubes.flatMap(namesIn);
    const namesakes = all.filter((name) => name.endsWith(`.${rest.join(".") || prefix}`));
    throw unknown(member, namesakes.length > 0 ? namesakes : all);
  }
}

function namesIn({ name, measures, dimensions }: Cube): string[] {
  return [...Object.keys(measures), ...Object.keys(dimensions)].map((member) => `${name}.${member}`);
}

function unknown(name: string, known: readonly string[]): QueryError {
  return new QueryError("unknown_member", `There is no member ${name}. ${suggest(name, known)}`);
}
