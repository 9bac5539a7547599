import { OFFSET_MS } from "../calendar.ts";
import { typesOf } from "../schema.ts";

export const DATABASE = "gmall";

export const decimal = (cents) => (cents / 100).toFixed(2);
export const wallClock = (time) => new Date(time + OFFSET_MS).toISOString().slice(0, 19).replace("T", " ");

/** Writes a row with the writer that an envelope has for each type of column. */
export function written(table, row, writers) {
  if (!row) return null;
  const types = typesOf(table);
  const write = (column, value) => (value === null ? null : (writers[types[column]]?.(value) ?? value));
  return Object.fromEntries(Object.entries(row).map(([column, value]) => [column, write(column, value)]));
}

export const only = (row, columns) => Object.fromEntries(columns.map((column) => [column, row[column]]));

export const operationOf = ({ before, after }) => (before ? (after ? "update" : "delete") : "insert");

export const changedColumns = ({ before, after }) =>
  before && after ? Object.keys(after).filter((column) => before[column] !== after[column]) : [];

/** Offsets gain digits and files roll over, so neither sorts as text, nor alone. */
export const positionOf = (at) => ({
  file: `mysql-bin.${String(1 + Math.floor(at / 100)).padStart(6, "0")}`,
  pos: 4 + (at % 100) * 150,
});
