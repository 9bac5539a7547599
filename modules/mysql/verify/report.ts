// What a verification finds, as the API gives it.

export interface Sides<T> {
  readonly source: T;
  readonly warehouse: T;
}

export interface Totals {
  readonly rows: Sides<number>;
  /** The sum of each decimal column, as exact text. */
  readonly totals: Record<string, Sides<string>>;
}

export interface Difference {
  /** By the names of the database's columns. */
  readonly key: Record<string, string>;
  readonly day: string | null;
  readonly problem: "missing" | "extra" | "changed" | "unreadable" | "repeated";
  /** For a changed row, the columns that differ. */
  readonly columns?: Record<string, Sides<unknown>>;
  /** For an unreadable row, why the model cannot read it. */
  readonly reason?: string;
}

export interface TableReport extends Totals {
  readonly table: string;
  readonly stored_as: string;
  /** Rows that differ. */
  readonly differing: number;
  /** Rows that were written while they were being compared. They are in no total. */
  readonly in_flight: number;
  /** Rows that were imported, and that the database does not have. They are in no total either. */
  readonly imported: number;
  readonly days: readonly (Totals & { readonly day: string | null; readonly differing: number })[];
  /** The first of the rows that differ. */
  readonly differences: readonly Difference[];
}

export interface Report {
  readonly ok: boolean;
  readonly tables: readonly TableReport[];
  readonly not_compared: readonly { readonly table: string; readonly reason: string }[];
}
