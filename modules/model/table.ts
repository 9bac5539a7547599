import type { Row } from "./column.ts";
import type { Enriched } from "./enriched.ts";
import { checkName, ModelError, pick } from "./errors.ts";
import { type Lookup, type Shape, shapeOf, type TableNode } from "./node.ts";
import type { Name } from "./picks.ts";
import { Stream } from "./stream.ts";

/** All that a sink needs to know of a table. */
export interface TableSchema extends Pick<Shape, "columns" | "key" | "events"> {
  readonly name: string;
  /** The column by which rows are placed in time, if there is one. */
  readonly time: string | null;
}

export interface TableSpec extends TableSchema {
  readonly grain: string;
  /** The rows before their lookups. */
  readonly node: TableNode;
  readonly lookups: readonly Lookup[];
}

export interface TableOptions<R extends Row> {
  /** What one row stands for. */
  readonly grain: string;
  /** Places rows in time, and picks the version of each dimension. */
  readonly time?: NoInfer<Name<R>>;
  readonly from: Enriched<R>;
}

/** Rows that the sink stores. */
export class Table<R extends Row> implements TableSpec {
  /** Carries the row's type. It has no value at run time. */
  declare readonly row: R;
  readonly grain: string;
  readonly time: string | null;
  readonly columns: Shape["columns"];
  readonly key: readonly string[];
  readonly events: boolean;
  readonly node: TableNode;
  readonly lookups: readonly Lookup[];

  constructor(
    readonly name: string,
    { grain, time, from }: TableOptions<R>,
  ) {
    checkName(name, "table");
    if (time && pick(from.node.columns, time, `the time of ${name}`).kind !== "time") {
      throw new ModelError(`Cannot place ${name} in time by "${time}": it is not a time column`);
    }
    this.grain = grain;
    this.time = time ?? null;
    this.columns = from.columns;
    this.key = from.node.key;
    this.events = from.node.events;
    this.node = { ...shapeOf(from.node), kind: "table", name, input: from.node };
    this.lookups = from.lookups;
  }

  /** This table's rows, to build another on. */
  rows(): Stream<R> {
    return new Stream(this.asInput());
  }

  asInput(): TableNode {
    if (this.lookups.length > 0) {
      throw new ModelError(`Cannot build on ${this.name}: lookups come last, so use the stream before them`);
    }
    return this.node;
  }
}

/** Whether each row is a version, as `history` gives them. */
export function hasHistory({ node }: TableSpec): boolean {
  return node.carried.includes("version");
}

/** Declares a table. By convention its name is `layer_domain_subject`. */
export function table<R extends Row>(name: string, options: TableOptions<R>): Table<R> {
  return new Table(name, options);
}
