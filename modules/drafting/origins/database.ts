import { rowIn } from "../../ingestion/mod.ts";
import type { Column, ListedTable } from "../../mysql/mod.ts";
import { decimalOf, isIdName, SCALE_MAX } from "../../routing/mod.ts";
import type { Origin } from "./origin.ts";

/** A FLOAT states no places. */
const FLOAT_SCALE = 6;

const TYPES: Partial<Record<Column["type"], string | null>> = {
  date: "date",
  datetime: "time",
  timestamp: "timestamp",
  float: decimalOf(FLOAT_SCALE),
  double: decimalOf(FLOAT_SCALE),
  blob: null,
  geometry: null,
  vector: null,
};

export function databaseOrigin({ name, columns, keys, rows }: ListedTable): Origin {
  const types = new Map(columns.map((column) => [column.name, typeOf(column, keys[0] ?? [])]));
  return {
    table: name,
    stated: { types, keys },
    async *rows() {
      let count = 0;
      for await (const texts of rows((column) => types.get(column) !== null))
        yield texts.map((text) => ({ row: rowIn(text), place: `row ${++count}` }));
    },
  };
}

function typeOf({ name, type, size }: Column, key: readonly string[]): string | null {
  if (type === "decimal" && size > 0) return size <= SCALE_MAX ? decimalOf(size) : "text";
  if (/int$|^(decimal|bit|year)$/.test(type)) return isIdName(name) || key.includes(name) ? "id" : "integer";
  return TYPES[type] === undefined ? "text" : TYPES[type];
}
