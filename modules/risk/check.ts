import { type Cube, type CubeMeasure, ModelError, type Risk, type RiskList } from "../model/mod.ts";
import { cubeOf, MANUAL, measuresOf, ownDimensions } from "./lists.ts";

export function checkRisk({ lists }: Risk, cubes: readonly Cube[]): void {
  for (const list of lists) {
    const problem = problemOf(list, cubeOf(list, cubes));
    if (problem) throw new ModelError(`Cannot make the risk list ${list.name}: ${problem}`);
  }
}

function problemOf(list: RiskList, cube: Cube | undefined): string | undefined {
  const { name, subject, where = {}, naming = {} } = list;
  if (!/^[a-z][a-z0-9_-]*$/.test(name) || name === MANUAL)
    return `use lower-case letters, digits and hyphens for its name, and not ${MANUAL}`;
  if (!cube) return `there is no cube ${list.cube}`;
  const dimensions = ["time", subject, ...Object.keys(where), ...Object.values(naming)];
  const dimension = dimensions.find((own) => !ownDimensions(cube).includes(own));
  if (dimension) return `${cube.name} has no dimension ${dimension} in its own table`;
  if (!["id", "text"].includes(cube.table.columns[cube.dimensions[subject] ?? ""]?.kind ?? ""))
    return `its subject, ${subject}, must be an id or a text`;
  const isPlain = (measure?: CubeMeasure): boolean =>
    measure?.type.kind === "integer" && !("parts" in measure);
  const measure = Object.values(measuresOf(list)).find((own) => !isPlain(cube.measures[own]));
  return measure && `${cube.name} has no measure ${measure} that counts rows or totals a whole-number column`;
}
