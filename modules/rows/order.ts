import type { Row, Shape, Value } from "../model/mod.ts";
import { generate } from "./generate.ts";

export type RowOrder = (a: Row, b: Row) => number;

/** Null comes first. */
export function compareValues(a: Value, b: Value): number {
  if (a === b) return 0;
  if (a === null || b === null) return a === null ? -1 : 1;
  return a < b ? -1 : 1;
}

/** Shorter ids come first, which puts numbers in numeric order. */
export function compareIds(a: Value, b: Value): number {
  return (typeof a === "string" && typeof b === "string" && a.length - b.length) || compareValues(a, b);
}

export function orderBy(columns: Shape["columns"], names: readonly string[]): RowOrder {
  const terms = names.map(
    (name) => `${columns[name]?.kind === "id" ? "compareIds" : "compareValues"}(a.${name}, b.${name})`,
  );
  return generate(`(a, b) => ${terms.join(" || ")}`, { compareIds, compareValues });
}
