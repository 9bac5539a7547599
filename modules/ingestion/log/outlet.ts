/** Changed rows of one table, as JSON. A deleted row has no value. */
export interface Publication {
  readonly table: string;
  readonly rows: readonly { readonly key: string; readonly value: string | null }[];
}

/** Where tables are published for other consumers. Calls take effect, and resolve, in their order. */
export interface Outlet {
  /** Resolves once the rows are durable, however long that takes. */
  publish(publications: readonly Publication[]): Promise<void>;
  /** What has been published of a table and is still held, each key's rows in order. Each call goes on from the last. */
  published(table: string): () => AsyncIterable<Publication["rows"]>;
  /** Durably replaces the JSON value in a slot. */
  note(slot: number, value: unknown): Promise<void>;
  /** What the slots hold, from this process or an earlier one. */
  notes<T>(): T[];
}
