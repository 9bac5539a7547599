import type {
  ColumnSchema,
  DeleteRowsEvent,
  QueryEvent,
  TableMapEvent,
  UpdateRowsEvent,
  WriteRowsEvent,
} from "@vlasky/zongji";
import type { Messages } from "../messages.ts";
import type { Outlet } from "../outlet.ts";
import { type Debt, greaterDebt } from "../progress.ts";
import { RowWriter, type Values } from "../row-writer.ts";
import type { Table } from "../schema/column.ts";
import { type Cascade, debtsAfter } from "../schema/foreign-keys.ts";
import { History, type Tables } from "../schema/history.ts";
import { effectsOf } from "../schema/statements.ts";
import { Unreadable } from "../schema/tokens.ts";
import type { Catalog } from "../server/catalog.ts";
import { isBefore, type Place } from "../server/place.ts";
import type { Server } from "../server/server.ts";
import { fits, hasWholeRows, label, schemasOf } from "./labels.ts";
import type { Transaction } from "./transaction.ts";

export type ChangeEvent = WriteRowsEvent | UpdateRowsEvent | DeleteRowsEvent;

type Images = { readonly before?: Values; readonly after: Values };

export interface TablesParts {
  readonly server: Server;
  readonly outlet: Outlet;
  readonly messages: Messages;
  isWanted(table: string): boolean;
  warn(message: string): void;
  /** Asks for the catalog to be read. */
  doubt(): void;
}

/** The database's tables as the binlog shows them: their columns, their rows, and what they are owed where it falls short. */
export class FollowedTables {
  /** Since they were last taken. */
  debts = new Map<string, Debt>();
  /** Tables that the catalog has yet to confirm, each with a place past its last change. */
  readonly doubted: Map<string, Place>;
  readonly #history: History;
  readonly #readers = new Map<string, { table: Table; schemas: ColumnSchema[]; writer: RowWriter }>();
  /** In the binlog, but not in the catalog. */
  readonly #unlisted = new Set<string>();
  readonly #ids = new Map<string, number>();
  #cascades: readonly Cascade[];

  constructor(
    private readonly parts: TablesParts,
    { tables, place }: { tables: Tables; place: Place },
    catalog: Catalog,
  ) {
    this.doubted = new Map([...tables.keys(), ...catalog.tables.keys()].map((table) => [table, place]));
    this.#cascades = catalog.cascades;
    this.#history = new History(tables, {
      defaults: { charset: catalog.charset, isMariaDb: parts.server.isMariaDb },
      owe: (table, debt) => {
        this.#owe(table, debt);
        // Changes that were missed may have set off any of its cascades.
        if (debt === "repair") this.#oweFor(this.#cascades.filter(({ parent }) => parent === table));
      },
      columnsRead: (table) => parts.outlet.columnsRead(table),
    });
  }

  get columns(): Tables {
    return this.#history.tables;
  }

  /** `place` is where the statement's transaction begins, here and below. */
  statement({ query, schema: current }: QueryEvent, place: Place): void {
    const { server, warn } = this.parts;
    const scope = { database: server.database.name, current, fold: (name: string) => server.fold(name) };
    try {
      for (const effect of effectsOf(query, scope)) {
        for (const table of this.#history.apply(effect)) this.#doubt(table, place);
        if (effect.does !== "write" || !this.columns.has(effect.table)) continue;
        warn(
          `A change to ${effect.table} was logged as a statement, so the table is copied again. Set binlog_format = 'ROW' for every session that writes, on the primary too`,
        );
        this.parts.doubt();
      }
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      this.parts.doubt();
    }
  }

  map(event: TableMapEvent, place: Place): void {
    const name = this.parts.server.fold(event.tableName);
    const table = this.columns.get(name);
    const isKnown = table && fits(event, table.columns);
    if (table && !isKnown) {
      this.#history.forget(name);
      this.#doubt(name, place);
    } else if (table === undefined && !this.#unlisted.has(name)) {
      this.#unlisted.add(name);
      this.#doubt(name, place);
    }
    // A table gets a new id whenever the server opens it again, and the reader would keep them all.
    const earlierId = this.#ids.get(name) ?? event.tableId;
    if (earlierId !== event.tableId && event.tableMap[earlierId]?.tableName === event.tableName)
      delete event.tableMap[earlierId];
    this.#ids.set(name, event.tableId);
    const isNeeded = this.parts.isWanted(name) || this.#cascades.some(({ parent }) => parent === name);
    label(event, isKnown && isNeeded ? this.#readerOf(name, table).schemas : null);
  }

  rows(event: ChangeEvent, into: Transaction): void {
    const { server, messages, warn, isWanted } = this.parts;
    const name = server.fold(event.tableMap[event.tableId]?.tableName ?? "");
    const reader = this.#readers.get(name);
    if (!reader) return;
    const type = TYPES[event.getTypeName()];
    this.#cascade(name, reader.table, event);
    if (!isWanted(name)) return;
    if (!hasWholeRows(event, reader.table.columns.length)) {
      warn(
        `A change to ${name} was logged without its whole row, so the table is copied again. Set binlog_row_image = 'FULL' for every session that writes, on the primary too`,
      );
      this.#owe(name, "repair");
      this.parts.doubt();
      return;
    }
    const { writer } = reader;
    for (const row of event.rows) {
      const { before, after } = (type === "update" ? row : { after: row }) as Images;
      const old = before && writer.changed(before, after);
      into.add(messages.begin(name, type, event.timestamp, into.nextNumberIn(name), writer.row(after), old));
    }
  }

  /** Something was missed that may have changed any table. */
  lose(why: string): void {
    this.parts.warn(`${why}, so the model's tables are copied again`);
    for (const table of this.columns.keys()) this.#owe(table, "repair");
    this.parts.doubt();
  }

  /** Takes a catalog that was read after `since`, once the binlog has been read past that moment. */
  confirm(catalog: Catalog, since: Place): void {
    const { outlet, warn, isWanted, server } = this.parts;
    this.#cascades = catalog.cascades;
    for (const name of new Set([...this.columns.keys(), ...catalog.tables.keys(), ...this.doubted.keys()])) {
      if (isBefore(since, this.doubted.get(name) ?? since)) continue;
      this.doubted.delete(name);
      const actual = catalog.tables.get(name);
      if (!this.#history.confirm(name, actual) && isWanted(name))
        warn(`Changes to ${name} could not be matched with its columns, so the table is copied again`);
      if (actual) this.#unlisted.delete(name);
      else if (this.#unlisted.has(name) && outlet.knows(name))
        warn(
          `${name} is in the binlog, but the user cannot see it: GRANT SELECT ON \`${server.database.name}\`.*`,
        );
    }
    if (this.doubted.size > 0) this.parts.doubt();
  }

  #cascade(name: string, { columns }: Table, event: ChangeEvent): void {
    const type = TYPES[event.getTypeName()];
    const changes = (column: string): boolean => {
      const at = columns.findIndex((other) => other.name === column);
      return (event as UpdateRowsEvent).rows.some(({ before, after }) => `${before[at]}` !== `${after[at]}`);
    };
    const started = this.#cascades.filter(
      ({ parent, on, columns }) =>
        parent === name && on === type && (on === "delete" || columns.some(changes)),
    );
    this.#oweFor(started);
  }

  #oweFor(started: readonly Cascade[]): void {
    for (const [table, debt] of debtsAfter(started, this.#cascades)) this.#owe(table, debt);
  }

  #readerOf(name: string, table: Table): { schemas: ColumnSchema[] } {
    const known = this.#readers.get(name);
    if (known?.table === table) return known;
    const writer = new RowWriter(table.columns, this.parts.outlet.policyFor(name));
    const reader = { table, schemas: schemasOf(table.columns), writer };
    this.#readers.set(name, reader);
    return reader;
  }

  #doubt(table: string, { file, offset }: Place): void {
    this.doubted.set(table, { file, offset: offset + 1 });
    this.parts.doubt();
  }

  #owe(table: string, debt: Debt): void {
    this.debts.set(table, greaterDebt(this.debts.get(table), debt));
  }
}

const TYPES = { WriteRows: "insert", UpdateRows: "update", DeleteRows: "delete" } as const;
