// What a statement in the binlog does to the tables of one database.
import { Tokens } from "./tokens.ts";

/** A null name is a table of another database, or none. */
export type Effect =
  | { readonly does: "create"; readonly table: string; readonly definition: Tokens }
  | { readonly does: "copy"; readonly table: string; readonly like: string | null }
  | { readonly does: "alter"; readonly table: string; readonly clauses: readonly Tokens[] }
  | { readonly does: "move"; readonly from: string | null; readonly to: string | null }
  /** Rows went, or came and went, with no events for them. */
  | { readonly does: "remove rows" | "replace rows" | "write"; readonly table: string }
  | { readonly does: "drop all" };

export interface Scope {
  readonly database: string;
  /** The database that the statement was run in. */
  readonly current: string;
  fold(name: string): string;
}

type TableIn = (tokens: Tokens) => string | null;

/** Throws `Unreadable` if not even the table can be made out. */
export function effectsOf(statement: string, { database, current, fold }: Scope): Effect[] {
  const tokens = Tokens.of(statement);
  const isOurs = (name: string): boolean => fold(name) === fold(database);
  const tableIn: TableIn = (from) => {
    const first = from.text();
    const [schema, table] = from.accept(".") ? [first, from.text()] : [current, first];
    return isOurs(schema) ? fold(table) : null;
  };

  if (tokens.accept("set statement")) tokens.seek("for");
  if (tokens.acceptAny("create table", "create or replace table")) return created(tokens, tableIn);
  if (tokens.accept("alter")) return altered(tokens, tableIn);
  if (tokens.acceptAny("rename table", "rename tables")) return renamed(tokens, tableIn);
  if (tokens.acceptAny("drop table", "drop tables")) {
    tokens.accept("if exists");
    return tokens.parts().map((part) => ({ does: "move", from: tableIn(part), to: null }));
  }
  if (tokens.acceptAny("drop database", "drop schema", "create or replace database")) {
    tokens.accept("if exists");
    return isOurs(tokens.text()) ? [{ does: "drop all" }] : [];
  }
  if (tokens.acceptAny("truncate table", "truncate")) return on("remove rows", tableIn(tokens));
  if (tokens.acceptAny("insert", "replace")) {
    while (tokens.acceptAny("low_priority", "delayed", "high_priority", "ignore", "into"));
    return on("write", tableIn(tokens));
  }
  if (!tokens.acceptAny("update", "delete", "with")) return [];
  // Any name in it may be that of a table that it wrote to.
  const names = tokens.texts();
  if (!isOurs(current) && !names.some(isOurs)) return [];
  return [...new Set(names.map(fold))].flatMap((name) => on("write", name));
}

function on(does: "remove rows" | "replace rows" | "write", table: string | null): Effect[] {
  return table === null ? [] : [{ does, table }];
}

function created(tokens: Tokens, tableIn: TableIn): Effect[] {
  const optional = tokens.accept("if not exists");
  const table = tableIn(tokens);
  if (table === null) return [];
  const replaced: Effect[] = optional ? [] : [{ does: "move", from: table, to: null }];
  const inside = tokens.rest().group() ?? tokens.rest();
  if (inside.accept("like")) return [...replaced, { does: "copy", table, like: tableIn(inside) }];
  return [...replaced, { does: "create", table, definition: tokens }];
}

function altered(tokens: Tokens, tableIn: TableIn): Effect[] {
  tokens.accept("online");
  const dropsRepeats = tokens.accept("ignore");
  if (!tokens.accept("table")) return [];
  tokens.accept("if exists");
  const table = tableIn(tokens);
  if (tokens.accept("wait")) tokens.skip();
  tokens.accept("nowait");

  const clauses = tokens.parts();
  const effects: Effect[] = table === null ? [] : [{ does: "alter", table, clauses }];
  if (dropsRepeats) effects.push(...on("replace rows", table));
  for (const clause of clauses.map((part) => part.rest())) {
    if (clause.acceptAny("drop partition", "truncate partition", "discard")) {
      effects.push(...on("remove rows", table));
    } else if (clause.acceptAny("exchange partition", "convert partition", "import")) {
      effects.push(
        ...on("replace rows", table),
        ...on("replace rows", clause.seek("table") ? tableIn(clause) : null),
      );
    } else if (clause.accept("convert table")) {
      effects.push(...on("replace rows", table), { does: "move", from: tableIn(clause), to: null });
    } else if (clause.accept("rename") && !clause.acceptAny("column", "index", "key")) {
      clause.acceptAny("to", "as", "=");
      effects.push({ does: "move", from: table, to: tableIn(clause) });
    }
  }
  return effects;
}

function renamed(tokens: Tokens, tableIn: TableIn): Effect[] {
  tokens.accept("if exists");
  return tokens.parts().map((pair) => {
    const from = tableIn(pair);
    pair.seek("to");
    return { does: "move", from, to: tableIn(pair) };
  });
}
