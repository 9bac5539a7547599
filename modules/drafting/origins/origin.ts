import type { JsonObject, Layout } from "../../ingestion/mod.ts";

/** Why no table can be drafted. */
export class DraftError extends Error {
  override readonly name = "DraftError";
}

export interface OriginRow {
  /** Null if the record is no row at all. */
  readonly row: JsonObject | null;
  /** What the reader found wrong with it. */
  readonly problem?: string | undefined;
  /** For a message, such as `line 7`. */
  readonly place: string;
}

/** Where one table's rows come from. */
export interface Origin {
  readonly table: string;
  /** What a database says of itself. A type is null where no column can hold the values. */
  readonly stated?: {
    readonly types: ReadonlyMap<string, string | null>;
    readonly keys: readonly (readonly string[])[];
  };
  /** As a table of this layout would get them, and the same records each time. */
  rows(layout: Layout): AsyncIterable<readonly OriginRow[]>;
}

/** The same table, cut short. */
export function firstRowsOf(origin: Origin, countMax: number): Origin {
  return {
    ...origin,
    async *rows(layout) {
      let left = countMax;
      for await (const rows of origin.rows(layout)) {
        yield rows.slice(0, left);
        left -= rows.length;
        if (left <= 0) return;
      }
    },
  };
}
