import type { Columns, ColumnType, RowOf } from "./column.ts";
import { checkName, pick } from "./errors.ts";
import type { EventSourceSpec, SplitNode } from "./node.ts";
import { type Merged, type Name, typesOf } from "./picks.ts";
import { Stream } from "./stream.ts";

/** The hash of the record's content. */
export type EventKey = { event_id: bigint };
export type ElementKey = { event_id: bigint; event_index: number };

type Split<Shared extends Columns, Own extends Columns, Key extends EventKey> = Stream<
  Merged<Key, Merged<RowOf<Shared>, RowOf<Own>>>,
  Key
>;

export interface EventSourceOptions<C extends Columns> {
  /** Read from every record, and part of every split. */
  readonly columns: C;
  /** A record must have at least one of these fields. */
  readonly oneOf?: readonly string[];
  /** On Kafka, records with the same value in this column, such as a device's id, go to the same partition. */
  readonly partitionBy?: NoInfer<Name<C>>;
  /** Fields removed, wherever they are nested, before a record is stored. */
  readonly secrets?: readonly string[];
}

/** JSON records that tell of something that happened. The same record twice is one event. */
export class EventSource<Shared extends Columns> {
  constructor(readonly spec: EventSourceSpec) {}

  /** A row for each record. */
  records(): Split<Shared, Record<never, never>, EventKey> {
    return new Stream(this.#node(null, false, {}));
  }

  /** A row for each record that has this object, with `own` columns read from inside it. */
  split<Own extends Columns>(field: string, own: Own): Split<Shared, Own, EventKey> {
    return new Stream(this.#node(field, false, own));
  }

  /** A row for each element of this array. */
  splitEach<Own extends Columns>(field: string, own: Own): Split<Shared, Own, ElementKey> {
    return new Stream(this.#node(field, true, own));
  }

  #node(field: string | null, each: boolean, own: Columns): SplitNode {
    const keyColumns: Record<string, ColumnType> = { event_id: { kind: "hash" } };
    if (each) keyColumns.event_index = { kind: "integer" };
    const columns = { ...keyColumns, ...typesOf({ ...this.spec.columns, ...own }) };
    const key = Object.keys(keyColumns);
    return { kind: "split", source: this.spec, field, each, own, columns, key, carried: key, events: true };
  }
}

export function eventSource<C extends Columns>(
  name: string,
  { columns, oneOf = [], partitionBy, secrets = [] }: EventSourceOptions<C>,
): EventSource<C> {
  checkName(name, "source");
  if (partitionBy) pick(columns, partitionBy, `the source ${name}`);
  return new EventSource({ kind: "events", name, columns, oneOf, partitionBy: partitionBy ?? null, secrets });
}
