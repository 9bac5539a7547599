import type { Calendar } from "./calendar.ts";
import type { Columns, ColumnType, Computed, Row } from "./column.ts";
import type { Measure } from "./measures.ts";

/** What a step of the graph emits. */
export interface Shape {
  readonly columns: Readonly<Record<string, ColumnType>>;
  readonly key: readonly string[];
  /** Columns that the engine added, which every `select` keeps. */
  readonly carried: readonly string[];
  /** Rows are never updated or deleted, but the same row may come again. */
  readonly events: boolean;
}

/** Output columns, each a column of the input by name, or computed. */
export type Picks = Readonly<Record<string, string | Computed>>;

export interface EventSourceSpec {
  readonly kind: "events";
  readonly name: string;
  /** Read from every record, and part of every split. */
  readonly columns: Columns;
  /** A record must have one of these fields. */
  readonly oneOf: readonly string[];
  /** The column that keys a record's message on Kafka. */
  readonly partitionBy: string | null;
  readonly secrets: readonly string[];
}

export interface ChangeSourceSpec {
  readonly kind: "changes";
  readonly name: string;
  readonly secrets: readonly string[];
}

export type SourceSpec = EventSourceSpec | ChangeSourceSpec;

export interface SourceTableSpec {
  readonly source: ChangeSourceSpec;
  readonly name: string;
  readonly columns: Columns;
  readonly key: readonly string[];
  /** The source has no key, so `key` is a column that Freshet adds to the rows of each snapshot. */
  readonly keyless?: boolean;
  /** A row needs a value in one of these columns. */
  readonly eventTime: readonly string[];
}

export interface SplitNode extends Shape {
  readonly kind: "split";
  readonly source: EventSourceSpec;
  /** The field that holds this part of a record, or null for the record itself. */
  readonly field: string | null;
  readonly each: boolean;
  readonly own: Columns;
}

export interface SourceTableNode extends Shape {
  readonly kind: "sourceTable";
  readonly table: SourceTableSpec;
  readonly view: "current" | "keepDeleted" | "history";
}

export interface FilterNode extends Shape {
  readonly kind: "filter";
  readonly input: Node;
  readonly test: (row: Row, calendar: Calendar) => boolean;
}

export interface SelectNode extends Shape {
  readonly kind: "select";
  readonly input: Node;
  readonly picks: Picks;
}

export interface DedupNode extends Shape {
  readonly kind: "dedup";
  readonly input: Node;
  readonly orderBy: readonly string[];
  readonly keep: "first" | "last";
}

export interface JoinNode extends Shape {
  readonly kind: "join";
  readonly mode: "inner" | "left" | "gather";
  readonly input: Node;
  readonly other: Node;
  readonly on: readonly string[];
  readonly otherOn: readonly string[];
  readonly take: Picks;
}

export interface AggregateNode extends Shape {
  readonly kind: "aggregate";
  readonly input: Node;
  readonly by: readonly string[];
  /** The first is the count. */
  readonly totals: Readonly<Record<string, Measure>>;
}

/** Another table's rows, read by a later one. */
export interface TableNode extends Shape {
  readonly kind: "table";
  readonly name: string;
  readonly input: Node;
}

export type Node =
  SplitNode | SourceTableNode | FilterNode | SelectNode | DedupNode | JoinNode | AggregateNode | TableNode;

export interface Lookup {
  readonly dimension: TableNode;
  readonly on: string;
  /** The dimension's columns, any of which may hold the value of `on`. */
  readonly matching: readonly string[];
  readonly current: boolean;
  readonly take: Picks;
}

/** `source/table`, under which its rows are counted, its state is stored, and lineage names it. */
export function fullNameOf({ source, name }: SourceTableSpec): string {
  return `${source.name}/${name}`;
}

export function shapeOf({ columns, key, carried, events }: Shape): Shape {
  return { columns, key, carried, events };
}

export function inputsOf(node: Node): Node[] {
  if (node.kind === "split" || node.kind === "sourceTable") return [];
  return node.kind === "join" ? [node.input, node.other] : [node.input];
}
