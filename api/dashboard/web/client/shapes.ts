// The parts of the API's replies that the page reads.

export type Value = string | number | boolean | null | readonly string[];
export type Row = Readonly<Record<string, Value | undefined>>;
export type Figures = Readonly<Record<string, number>>;

export interface Answer<R = Row> {
  readonly data: readonly R[];
  readonly meta: { readonly warnings: readonly string[]; readonly outdated?: boolean };
}

export interface Member {
  readonly name: string;
  readonly type: "string" | "number" | "boolean" | "time";
  readonly scale?: number;
  /** Only measures have one. */
  readonly aggType?: string;
}

export interface Cube {
  readonly name: string;
  readonly description: string;
  readonly measures: readonly Member[];
  readonly dimensions: readonly Member[];
  readonly hierarchies?: readonly { readonly levels: readonly string[] }[];
}

export interface Meta {
  readonly cubes: readonly Cube[];
  readonly reports: readonly { readonly path: string; readonly description: string }[];
  readonly sources: readonly { readonly name: string; readonly tables: readonly string[] }[];
  readonly timezone: string;
}

export interface Check {
  readonly name: string;
  readonly kind: string;
  readonly description: string;
  readonly state: "pending" | "passing" | "suspect" | "failing" | "error";
  readonly message: string;
  readonly examples: readonly { readonly key: string }[];
}

export interface Status {
  readonly lag_seconds: number;
  readonly lag_records: number;
  readonly watermarks: Readonly<Record<string, string>>;
  readonly waiting_join_rows: Figures;
  readonly pending_repairs: number;
  readonly dead_letters: number | null;
  readonly received: Figures;
  readonly unknown_tables: Figures;
  readonly tables: Readonly<
    Record<string, { readonly rows_written: number; readonly written_at: string | null }>
  >;
  readonly servers: readonly { server: string; address: string; state: string; error?: string }[];
  readonly checks?: readonly Check[];
  readonly outdated?: boolean;
  readonly rebuild?: {
    readonly state: "idle" | "needed" | "running" | "failed";
    readonly changes: readonly string[];
    readonly records_done: number;
    readonly records_total: number;
    readonly error: string | null;
  };
}

export interface PageProps {
  readonly meta: Meta;
  readonly status: Status;
}
