import type { TableDescription } from "./description.ts";

/** What a request decides about a table. */
export interface Declaration extends TableDescription {
  readonly source: string;
  /** Null reads the same databases as the model. */
  readonly database: string | null;
}

export interface TableRoute {
  readonly kind: TableDescription["kind"];
  readonly declaration: Declaration;
  /** Drawn whenever its tables begin anew. */
  readonly id: string;
  readonly declaredMs: number;
  /** The database that the model had chosen by then. */
  readonly chosen: string | null;
}

/** As the shelf `routes` holds it, under the source table's name. */
export type Route = TableRoute | { readonly kind: "ignore" };
