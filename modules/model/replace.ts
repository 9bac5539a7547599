import type { Calendar } from "./calendar.ts";
import { SourceTable } from "./change-source.ts";
import type { Columns, Computed, Row, RowOf } from "./column.ts";
import { ModelError, pick } from "./errors.ts";
import { type Node, type Picks, shapeOf } from "./node.ts";
import { familyOf, type Merged, type Name } from "./picks.ts";
import type { Stream } from "./stream.ts";
import type { Table } from "./table.ts";

/** Rows of a model, and what `extend` puts in their place. */
export interface Replacement {
  readonly target: Node;
  readonly from: Node;
  readonly picks: Picks;
}

type Mapped<From> = Name<From> | Computed<[row: From, calendar: Calendar]> | null;

/** Where each column comes from, or null if there is none. One that has the same name on both sides needs no entry. */
export type Mapping<To, From> = Partial<Record<Name<To>, Mapped<From>>>;

/** Gives a table, or a stream that several are built on, other rows with the same key and types. */
export function replace<To extends Row, From extends Row>(
  rows: Table<To> | Stream<To, Row>,
  { node: from }: Stream<From, Row>,
  mapping: NoInfer<Mapping<To, From>> = {},
): Replacement {
  const target = rows.node;
  const what = target.kind === "table" ? target.name : "a stream";
  const refuse = (problem: string): never => {
    throw new ModelError(`Cannot replace ${what}: ${problem}`);
  };
  const given: Readonly<Record<string, string | Computed | null | undefined>> = mapping;
  for (const name of Object.keys(given)) pick(target.columns, name, `the replacement of ${what}`);
  if (target.events !== from.events)
    refuse(target.events ? "it takes events" : "it takes keyed rows, so dedup the events");
  if (target.carried.includes("version") && !from.carried.includes("version"))
    refuse("it takes a .history()");
  const missing = Object.keys(target.columns).filter(
    (name) => !Object.hasOwn(given, name) && !Object.hasOwn(from.columns, name),
  );
  if (missing.length > 0) refuse(`map ${missing.join(", ")} to a column, a function or null`);

  const entries = Object.entries(target.columns).map(([name, type]) => {
    const picked = given[name] === null ? { type, compute: () => null } : (given[name] ?? name);
    const own =
      typeof picked === "string" ? pick(from.columns, picked, `the replacement of ${what}`) : picked.type;
    const [wanted, got] = [type, own].map((it) => (it.kind === "decimal" ? `decimal(${it.scale})` : it.kind));
    if (familyOf(own) !== familyOf(type) || own.scale !== type.scale)
      refuse(`${name} must be ${wanted}, not ${got}`);
    return [name, picked] as const;
  });
  const picks = Object.fromEntries(entries);
  if (
    target.key.length !== from.key.length ||
    !from.key.every((own) => target.key.some((name) => picks[name] === own))
  )
    refuse(`its key (${target.key}) must be mapped to the key of the new rows (${from.key})`);
  return { target, from, picks };
}

/** The step that takes the target's place. */
export function stepOf({ target, from, picks }: Replacement): Node {
  const input: Node = { ...shapeOf(target), kind: "select", input: from, picks };
  return target.kind === "table" ? { ...target, input } : input;
}

/** The source table behind a table, with more columns, or with some read otherwise. Give it to `replace`. */
export function withColumns<R extends Row, C extends Columns>(
  table: Table<R>,
  columns: C,
): Stream<Merged<R, RowOf<C>>> {
  const { input } = table.asInput();
  if (input.kind !== "sourceTable")
    throw new ModelError(`Cannot add columns to ${table.name}: it is not read straight from a source table`);
  const source = new SourceTable<Row>({ ...input.table, columns: { ...input.table.columns, ...columns } });
  return (input.view === "current" ? source : source[input.view]()) as Stream<Merged<R, RowOf<C>>>;
}
