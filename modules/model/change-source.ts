import { type Columns, id, type Row, type RowOf, type Value } from "./column.ts";
import { checkName, ModelError, pick } from "./errors.ts";
import type { ChangeSourceSpec, SourceTableNode, SourceTableSpec } from "./node.ts";
import { listOf, type Merged, type Name, type Nullable, type Picked, typesOf } from "./picks.ts";
import { Stream } from "./stream.ts";

/** What `history` adds. A version is valid from `valid_from`, inclusive, to `valid_to`, which is null for the last. */
export type Versioned = { version: number; valid_from: number; valid_to: number | null; is_deleted: boolean };

const VERSION_COLUMNS = {
  version: { kind: "integer" },
  valid_from: { kind: "time" },
  valid_to: { kind: "time" },
  is_deleted: { kind: "flag" },
} as const;

/** What a table with no key gets for one: a hash of the row, and which of the rows like it this is. */
export type RowKey = { row_key: string };

/** Where a logged row holds its `row_key`. */
export const ROW_KEY_FIELD = "_row_key";

export interface SourceTableOptions<C extends Columns> {
  readonly key: Name<C> | readonly Name<C>[];
  /** When the row's event happened. A row with none of these times becomes a dead letter. */
  readonly eventTime?: Name<C> | readonly Name<C>[];
  readonly columns: C;
}

/** A table of the source database. As a stream it holds the rows that exist now. */
export class SourceTable<R extends Row> extends Stream<R> {
  constructor(readonly spec: SourceTableSpec) {
    super(viewOf(spec, "current"));
  }

  /** Every row that ever existed, as it last stood. */
  keepDeleted(): Stream<R> {
    return new Stream(viewOf(this.spec, "keepDeleted"));
  }

  /** As `keepDeleted`, and adds the value that each of these columns had before its latest change, or null. */
  withPrevious<const P extends Record<string, Name<R>>>(picks: P): Stream<Merged<R, Nullable<Picked<R, P>>>> {
    const take = Object.entries(picks).map(([name, column]) => {
      const compute = (versions: Row[], row: Row): Value =>
        versions.findLast((version) => version[column] !== row[column])?.[column] ?? null;
      return [name, { type: pick(this.columns, column, `withPrevious of ${this.spec.name}`), compute }];
    });
    const source = new SourceTable<Row>(this.spec);
    const options = { by: this.spec.key, take: Object.fromEntries(take) };
    return new Stream(source.keepDeleted().gather(source.history(), options).node);
  }

  /** A row for each version of each row: a zipper table. */
  history(): Stream<Merged<R, Versioned>, Versioned> {
    const node = viewOf(this.spec, "history");
    const carried = Object.keys(VERSION_COLUMNS);
    const clash = carried.find((name) => name in node.columns);
    if (clash) {
      throw new ModelError(
        `Cannot keep the history of ${this.spec.name}: rename its column "${clash}" and read it with .at("${clash}")`,
      );
    }
    const columns = { ...node.columns, ...VERSION_COLUMNS };
    return new Stream({ ...node, columns, key: [...node.key, "version"], carried });
  }
}

/** Row changes from Maxwell, Canal or Debezium, and snapshots of bare rows. */
export class ChangeSource {
  constructor(readonly spec: ChangeSourceSpec) {}

  /** Declares the columns that the model reads. The source table may have more, or fewer. */
  table<C extends Columns>(name: string, options: SourceTableOptions<C>): SourceTable<RowOf<C>>;
  /** With no `key`, the table takes only snapshots, and two identical rows in one of them are two rows. */
  table<C extends Columns>(
    name: string,
    options: Omit<SourceTableOptions<C>, "key">,
  ): SourceTable<Merged<RowOf<C>, RowKey>>;
  table(
    name: string,
    options: Partial<SourceTableOptions<Columns>> & { columns: Columns },
  ): SourceTable<Row> {
    const given = listOf(options.key ?? []);
    const keyless = given.length === 0;
    if (keyless && "row_key" in options.columns)
      throw new ModelError(
        `Cannot leave ${name} without a key: make its column "row_key" the key, or rename it`,
      );
    const columns = keyless ? { ...options.columns, row_key: id().at(ROW_KEY_FIELD) } : options.columns;
    const key = keyless ? ["row_key"] : given;
    const eventTime = listOf(options.eventTime ?? []);
    for (const column of [...key, ...eventTime]) pick(columns, column, `the source table ${name}`);
    return new SourceTable({ source: this.spec, name, columns, key, keyless, eventTime });
  }
}

/** `secrets` are columns removed before a record is stored: `email` in every table, or `user*.name` in those that match. */
export function changeSource(
  name: string,
  { secrets = [] }: { secrets?: readonly string[] } = {},
): ChangeSource {
  checkName(name, "source");
  return new ChangeSource({ kind: "changes", name, secrets });
}

function viewOf(table: SourceTableSpec, view: SourceTableNode["view"]): SourceTableNode {
  const columns = typesOf(table.columns);
  return { kind: "sourceTable", table, view, columns, key: table.key, carried: [], events: false };
}
