import type { Row, Value } from "../model/mod.ts";
import type { SameRow } from "./change.ts";
import { generate, objectSource } from "./generate.ts";

export type KeyOf = (row: Row) => string | null;

export function getter(name: string): (row: Row) => Value {
  return generate(`(row) => row.${name}`);
}

/** Gives the text that stands for these columns' values, or null if any is null. */
export function keyOf(names: readonly string[]): KeyOf {
  const missing = names.map((name) => `row.${name} == null`).join(" || ");
  // A length before each part but the last keeps ("a", "bc") apart from ("ab", "c").
  const parts = names.map((name, index) => (index < names.length - 1 ? `sized(row.${name})` : `row.${name}`));
  // The first part is often a day, and then the same in row after row.
  let [last, lastSized]: [Value, string] = [null, ""];
  const sized = (value: Value): string => {
    if (value !== last) [last, lastSized] = [value, `${`${value}`.length}:${value}`];
    return lastSized;
  };
  return generate(`(row) => ${missing} ? null : "" + ${parts.join(" + ")}`, { sized });
}

export function sameIn(names: readonly string[]): SameRow {
  return generate(`(a, b) => ${names.map((name) => `a.${name} === b.${name}`).join(" && ") || "true"}`);
}

/** Converts between a value in memory and a smaller one, without property names, for the state store. */
export interface Packing<T> {
  pack(value: T): unknown;
  unpack(packed: unknown): T;
}

export function rowPacking(names: readonly string[]): Packing<Row> {
  return {
    pack: generate(`(row) => [${names.map((name) => `row.${name}`).join(", ")}]`),
    unpack: generate(`(values) => ${objectSource(names, (_, index) => `values[${index}]`)}`),
  };
}

export function listPacking<T>({ pack, unpack }: Packing<T>): Packing<T[]> {
  return { pack: (items) => items.map(pack), unpack: (packed) => (packed as unknown[]).map(unpack) };
}
