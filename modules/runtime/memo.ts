import { randomUUID } from "node:crypto";
import type { Position } from "../ingestion/mod.ts";
import type { BatchMark } from "../olap/mod.ts";
import type { Repair } from "./repairs.ts";

/** Covers the data folder, the log's frames and headers, the packed state and the tables' layout. */
export const FORMAT_VERSION = 1;

/**
 * What goes into the sink with each batch, since a replay could not work it out: it may read the partitions
 * in another order than the first time, and after retention has shortened them.
 */
export interface Memo {
  /** Tables on a server outlive any data folder, so they state their own. */
  readonly format: number;
  /** Drawn when the sink was empty. State with another was made for other tables. */
  readonly lineage: string;
  /** Where reading began, in the partitions where that was past offset 0. */
  readonly beginnings: Position;
  /** The database that each source chose. */
  readonly databases: Readonly<Record<string, string>>;
  /** Those that were owed before this batch. */
  readonly repairs: readonly Repair[];
  /** By table, the time before which rows may have been dropped. */
  readonly horizons?: Readonly<Record<string, number>>;
}

/** With no mark, that of an empty sink. */
export function memoOf(mark: BatchMark | undefined): Memo {
  return (
    (mark?.memo as Memo | undefined) ?? {
      format: FORMAT_VERSION,
      lineage: randomUUID(),
      beginnings: {},
      databases: {},
      repairs: [],
    }
  );
}
