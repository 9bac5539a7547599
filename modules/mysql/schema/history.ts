import { isDeepStrictEqual } from "node:util";
import type { Debt } from "../progress.ts";
import { type Defaults, isInteger, isText, type Table } from "./column.ts";
import { alteredTable, createdTable } from "./definitions.ts";
import type { Effect } from "./statements.ts";
import { type Tokens, Unreadable } from "./tokens.ts";

/** A table whose columns are not known is null. */
export type Tables = ReadonlyMap<string, Table | null>;

export interface HistoryParts {
  readonly defaults: Defaults;
  owe(table: string, debt: Debt): void;
  /** The columns of a table that a model reads. */
  columnsRead(table: string): ReadonlySet<string>;
}

/**
 * Each table's columns, as they were at the place that the binlog has been read to. They follow its statements,
 * and are held against the catalog afterwards: a table that was wrong or unknown here is then copied again.
 */
export class History {
  /** Replaced and never changed, so that a checkpoint can hold on to it. */
  #tables: Tables;

  constructor(
    tables: Tables,
    private readonly parts: HistoryParts,
  ) {
    this.#tables = tables;
  }

  get tables(): Tables {
    return this.#tables;
  }

  /** Gives the tables whose columns it may have changed. */
  apply(effect: Effect): string[] {
    const { owe } = this.parts;
    switch (effect.does) {
      case "create":
      case "copy":
        if (!this.#tables.has(effect.table)) this.#set(effect.table, this.#made(effect));
        return [effect.table];
      case "alter":
        this.#alter(effect.table, effect.clauses);
        return [effect.table];
      case "move":
        return this.#move(effect.from, effect.to);
      case "drop all":
        return [...this.#tables.keys()].flatMap((table) => this.#move(table, null));
      default:
        if (this.#tables.has(effect.table))
          owe(effect.table, effect.does === "remove rows" ? "sweep" : "repair");
        return [];
    }
  }

  /** The binlog has shown a row that does not fit. */
  forget(table: string): void {
    this.#set(table, null);
  }

  /** Takes what the catalog says of a table, or undefined if it has none. False if rows may have been missed. */
  confirm(name: string, actual: Table | undefined): boolean {
    const known = this.#tables.get(name);
    if (isDeepStrictEqual(known, actual)) return true;
    this.#set(name, actual);
    if (known && isDeepStrictEqual(known.columns, actual?.columns)) return true;
    this.parts.owe(name, known === undefined ? "snapshot" : "repair");
    return known === undefined || actual === undefined;
  }

  #made(effect: Effect & { does: "create" | "copy" }): Table | null {
    if (effect.does === "copy") return this.#tables.get(effect.like ?? "") ?? null;
    const options = effect.definition.rest();
    const definitions = options.group();
    return definitions && readable(() => createdTable(definitions, options, this.parts.defaults));
  }

  #move(from: string | null, to: string | null): string[] {
    const moved = this.#tables.get(from ?? "");
    if (from !== null && moved !== undefined) {
      this.#set(from, undefined);
      this.parts.owe(from, "sweep");
    }
    if (to !== null) {
      this.#set(to, moved ?? null);
      this.parts.owe(to, "snapshot");
    }
    return [from, to].filter((name) => name !== null);
  }

  #alter(name: string, clauses: readonly Tokens[]): void {
    const before = this.#tables.get(name);
    const altered = before && readable(() => alteredTable(before, clauses, this.parts.defaults.isMariaDb));
    this.#set(name, altered?.table ?? null);
    if (!before || !altered) return;
    // A new column's default, a rounding or a swap of names changes every row, with no events in the binlog.
    const changes = (column: string): boolean =>
      altered.vacated.includes(column) || meaningOf(before, column) !== meaningOf(altered.table, column);
    const read = [...this.parts.columnsRead(name)];
    const all = [...before.columns, ...altered.table.columns].map((column) => column.name);
    if (read.some(changes)) this.parts.owe(name, "snapshot");
    else if (read.length === 0 && all.some(changes)) this.parts.owe(name, "repair");
  }

  #set(name: string, table: Table | null | undefined): void {
    const tables = new Map(this.#tables);
    if (table === undefined) tables.delete(name);
    else tables.set(name, table);
    this.#tables = tables;
  }
}

/** A wider integer or a longer text holds the same values. */
function meaningOf({ columns }: Table, name: string): string | undefined {
  const column = columns.find((other) => other.name === name);
  if (!column) return undefined;
  if (isText(column.type)) return `text in ${column.charset}`;
  return isInteger(column.type) ? "integer" : `${column.type}(${column.size})`;
}

function readable<T>(read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (error instanceof Unreadable) return null;
    throw error;
  }
}
