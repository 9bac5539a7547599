// Bun and Deno run a model without checking its types, and a misspelt column in a function would then read as
// null for good. So each function is tried on a few made-up rows, which note the names that it asks for.
import type { Calendar } from "./calendar.ts";
import type { ColumnKind, Row, Value } from "./column.ts";
import { pick } from "./errors.ts";
import type { Node, Picks, Shape } from "./node.ts";
import type { TableSpec } from "./table.ts";

type Columns = Shape["columns"];

/** A function's argument: a row with these columns, or a list of such rows. */
interface Argument {
  readonly columns: Columns;
  readonly list?: boolean;
}

const CALENDAR: Calendar = { timezone: "UTC", dayOf: () => 1, startOf: () => 1, yearsBetween: () => 1 };

/** Rows of ones, of zeroes and of nulls, which between them take most branches. */
const SAMPLES = [1, 0, null];

export function probeFunctions(nodes: readonly Node[], tables: readonly TableSpec[]): void {
  for (const node of nodes) {
    if (node.kind === "filter") probe("a filter", node.test, node.input);
    if (node.kind === "select") probePicks(node.picks, node.input);
    if (node.kind === "join")
      probePicks(node.take, { columns: node.other.columns, list: node.mode === "gather" }, node.input);
  }
  for (const table of tables)
    for (const { take, dimension } of table.lookups) probePicks(take, dimension, table);
}

function probePicks(picks: Picks, first: Argument, second?: Argument): void {
  for (const [name, picked] of Object.entries(picks))
    if (typeof picked !== "string") probe(`the function for ${name}`, picked.compute, first, second);
}

function probe(user: string, run: (...args: never) => unknown, first: Argument, second?: Argument): void {
  const asked: [Columns, string][] = [];
  const samplesOf = ({ columns, list }: Argument): unknown[] =>
    SAMPLES.map((sample) => {
      const row = Object.fromEntries(
        Object.entries(columns).map(([name, { kind }]) => [name, valueFor(kind, sample)]),
      );
      const watched = new Proxy<Row>(row, {
        get(_, name) {
          if (typeof name === "string" && !(name in row) && name !== "toJSON") asked.push([columns, name]);
          return Reflect.get(row, name);
        },
      });
      return list ? [watched] : watched;
    });
  for (const one of samplesOf(first)) {
    for (const rest of second ? samplesOf(second).map((other) => [other]) : [[]]) {
      try {
        Reflect.apply(run, undefined, [one, ...rest, CALENDAR]);
      } catch {
        // A function may well refuse a made-up row.
      }
    }
  }
  for (const [columns, name] of asked) pick(columns, name, user);
}

function valueFor(kind: ColumnKind, sample: number | null): Value {
  if (sample === null) return null;
  if (kind === "id" || kind === "text") return String(sample);
  return kind === "flag" ? sample === 1 : kind === "hash" ? BigInt(sample) : sample;
}
