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
  if (typeof a !== "string" || typeof b !== "string") return compareValues(a, b);
  // Every state key comes here, and for short text this loop is quicker than a call of `<`.
  let order = a.length - b.length;
  for (let at = 0; order === 0 && at < a.length; at++) order = a.charCodeAt(at) - b.charCodeAt(at);
  return order;
}

export function orderBy(columns: Shape["columns"], names: readonly string[]): RowOrder {
  const terms = names.map(
    (name) => `${columns[name]?.kind === "id" ? "compareIds" : "compareValues"}(a.${name}, b.${name})`,
  );
  return generate(`(a, b) => ${terms.join(" || ")}`, { compareIds, compareValues });
}
