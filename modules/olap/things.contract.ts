// The tables, rows and plans that tests of sinks are written in.

import { Zone } from "../calendar/mod.ts";
import { wholeTable } from "../query/mod.ts";

export const COLUMNS = {
  id: { kind: "id" },
  text: { kind: "text" },
  label: { kind: "text", repeats: true },
  code: { kind: "id", repeats: true },
  number: { kind: "integer" },
  money: { kind: "decimal", scale: 2 },
  flag: { kind: "flag" },
  time: { kind: "time" },
  date: { kind: "date" },
};
export const THINGS = { name: "things", columns: COLUMNS, key: ["id"], time: "time", events: false };
export const PAIRS = { ...THINGS, name: "pairs", key: ["code", "id"], time: null };
export const EVENTS = {
  name: "events",
  columns: { hash: { kind: "hash" }, number: COLUMNS.number, time: COLUMNS.time },
  key: ["hash", "number"],
  time: "time",
  events: true,
};
export const TABLES = [THINGS, PAIRS, EVENTS];
export const NULLS = Object.fromEntries(Object.keys(COLUMNS).map((name) => [name, null]));
export const BIGGEST = Number.MAX_SAFE_INTEGER;

export const thing = (id, values) => ({ ...NULLS, id: `${id}`, ...values });
export const mark = (number) => ({ number, from: { 0: number - 1 }, to: { 0: number }, memo: ["it's 茶"] });
export const inserts = (rows, table = THINGS) => [
  { table, changes: rows.map((after) => ({ before: null, after })) },
];
export const change = (before, after) => [{ table: THINGS, changes: [{ before, after }] }];

export const asc = (name) => ({ name, descending: false });
export const desc = (name) => ({ name, descending: true });
export const field = (name, grain) => ({ name, column: name, type: COLUMNS[name], grain });
export const total = (aggregate, column = null) => ({
  name: aggregate,
  aggregate,
  column,
  type: aggregate.startsWith("count") ? COLUMNS.number : COLUMNS[column],
});
export const plan = (parts, table = THINGS) => ({
  ...wholeTable(table, new Zone("UTC")),
  order: table.key.map(asc),
  ...parts,
});
export const grouped = (fields, totals, parts) =>
  plan({ grouped: true, fields, totals, order: fields.map(({ name }) => asc(name)), ...parts });
export const valuesOf = async (sink, asked) =>
  (await sink.query(asked)).map((row) => [...asked.fields, ...asked.totals].map(({ name }) => row[name]));
