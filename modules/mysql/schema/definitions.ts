// What CREATE TABLE and ALTER TABLE do to a table's columns. Each throws `Unreadable` where it cannot tell.
import { type Column, charsetIn, type Defaults, readColumn, type Table } from "./column.ts";
import { type Tokens, Unreadable } from "./tokens.ts";

/** What may stand where a column's name would. */
const NOT_COLUMNS = [
  ..."constraint primary unique foreign index key fulltext spatial check partition".split(" "),
  ...["period for", "system versioning", "vector index", "vector key"],
];

interface Edit {
  readonly from: Column | null;
  readonly to: Column | null;
  /** What it comes after: null for nothing, and undefined if the clause does not say. */
  readonly after?: string | null | undefined;
}

export interface Altered {
  readonly table: Table;
  /** Names whose columns were dropped or renamed, though another may have the name now. */
  readonly vacated: readonly string[];
}

export function createdTable(definitions: Tokens, options: Tokens, defaults: Defaults): Table {
  const charset = charsetIn(options) ?? defaults.charset;
  return { charset, columns: columnsIn(definitions, { ...defaults, charset }) };
}

/** As in the server, a clause finds its column by the old names, and its place by the new ones. */
export function alteredTable(table: Table, clauses: readonly Tokens[], isMariaDb: boolean): Altered {
  const charset = clauses.reduce((found, clause) => tableCharsetIn(clause.rest()) ?? found, table.charset);
  const edits = clauses.flatMap((clause) => editsIn(clause.rest(), table, { charset, isMariaDb }));
  const columns = table.columns.flatMap((column) => {
    const edit = edits.find(({ from }) => from === column);
    if (!edit) return column;
    return edit.after === undefined ? (edit.to ?? []) : [];
  });
  for (const { from, to, after } of edits)
    if (to && (!from || after !== undefined)) columns.splice(placeAfter(columns, after), 0, to);
  if (columns.some((column) => named(columns, column.name) !== column)) throw new Unreadable();

  const converts = clauses.some((clause) => clause.rest().accept("convert to"));
  const converted = columns.map((column) => (converts && column.charset ? { ...column, charset } : column));
  return {
    table: { charset, columns: converted },
    vacated: edits.flatMap(({ from, to }) => (from && from.name !== to?.name ? from.name : [])),
  };
}

function named(columns: readonly Column[], name: string): Column | undefined {
  return columns.find((column) => column.name.toLowerCase() === name.toLowerCase());
}

function placeAfter(columns: readonly Column[], after: Edit["after"]): number {
  if (typeof after !== "string") return after === null ? 0 : columns.length;
  const previous = named(columns, after);
  if (!previous) throw new Unreadable();
  return columns.indexOf(previous) + 1;
}

function columnsIn(definitions: Tokens, defaults: Defaults): Column[] {
  return definitions
    .parts()
    .flatMap((part) => (part.acceptAny(...NOT_COLUMNS) ? [] : readColumn(part.text(), part, defaults)));
}

function tableCharsetIn(clause: Tokens): string | null {
  return clause.acceptAny("add", "change", "modify", "alter", "drop", "rename") ? null : charsetIn(clause);
}

function editsIn(clause: Tokens, table: Table, defaults: Defaults): Edit[] {
  const verb = ["add", "drop", "change", "modify", "rename column"].find((word) => clause.accept(word));
  if (!verb || (!clause.accept("column") && clause.acceptAny(...NOT_COLUMNS))) return [];
  if (verb === "add") return additionsIn(clause, table, defaults);

  const optional = clause.accept("if exists");
  const name = clause.text();
  const from = named(table.columns, name);
  if (!from && optional) return [];
  if (!from) throw new Unreadable();
  if (verb === "drop") return [{ from, to: null }];
  if (clause.accept("to")) return [{ from, to: { ...from, name: clause.text() } }];
  const to = readColumn(verb === "change" ? clause.text() : name, clause, defaults);
  return [{ from, to, after: afterIn(clause) }];
}

function additionsIn(clause: Tokens, table: Table, defaults: Defaults): Edit[] {
  const optional = clause.accept("if not exists");
  const list = clause.group();
  const added = list ? columnsIn(list, defaults) : [readColumn(clause.text(), clause, defaults)];
  return added
    .filter(({ name }) => !optional || !named(table.columns, name))
    .map((to) => ({ from: null, to, after: afterIn(clause) }));
}

function afterIn(attributes: Tokens): Edit["after"] {
  const tokens = attributes.rest();
  if (tokens.seek("after")) return tokens.text();
  return attributes.rest().seek("first") ? null : undefined;
}
