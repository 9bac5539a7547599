// Bun and Deno run a model without checking its types, and a misspelt column in a function would then read as
// null for good. So each function is tried on a few made-up rows, which note the names that it asks for.
import type { Calendar } from "./calendar.ts";
import type { ColumnKind, Row, Value } from "./column.ts";
import { pick } from "./errors.ts";
import type { Lookup, Node, Picks, Shape } from "./node.ts";
import type { TableSpec } from "./table.ts";

type Columns = Shape["columns"];
type Run = (...args: never) => unknown;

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

/** Whether a lookup's picks are seen to read this column of its dimension, by name or through other functions. */
export function readsColumn({ take, dimension }: Lookup, table: TableSpec, column: string): boolean {
  return Object.values(take).some((picked) =>
    typeof picked === "string"
      ? picked === column
      : String(picked.compute).includes(column) ||
        namesAsked(picked.compute, dimension, table).some(([, name]) => name === column),
  );
}

function probe(user: string, run: Run, first: Argument, second?: Argument): void {
  for (const [columns, name] of namesAsked(run, first, second)) pick(columns, name, user);
}

function namesAsked(run: Run, first: Argument, second?: Argument): [Columns, string][] {
  const asked: [Columns, string][] = [];
  const samplesOf = ({ columns, list }: Argument): unknown[] =>
    SAMPLES.map((sample) => {
      const row = Object.fromEntries(
        Object.entries(columns).map(([name, { kind }]) => [name, valueFor(kind, sample)]),
      );
      const watched = new Proxy<Row>(row, {
        get(_, name) {
          if (typeof name === "string" && name !== "toJSON" && !(name in Object.prototype))
            asked.push([columns, name]);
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
  return asked;
}

function valueFor(kind: ColumnKind, sample: number | null): Value {
  if (sample === null) return null;
  if (kind === "id" || kind === "text") return String(sample);
  return kind === "flag" ? sample === 1 : kind === "hash" ? BigInt(sample) : sample;
}
