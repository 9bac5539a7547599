import type { Position } from "../ingestion/mod.ts";
import type { TableSchema } from "../model/mod.ts";
import type { PlanRunner } from "../query/mod.ts";
import type { Change } from "../rows/mod.ts";

/** Fixes a batch: its rows are what the log gives between these positions. */
export interface BatchMark {
  /** Counts up from 1, and is the version of the batch's rows. */
  readonly number: number;
  readonly from: Position;
  readonly to: Position;
}

/**
 * At most one change for each key. Of a `before`, only the key and time may be used, to find the
 * stored row. With no `before` the key is new, except in a table of events, where it may be stored
 * already with the same time.
 */
export interface TableChanges {
  readonly table: TableSchema;
  readonly changes: readonly Change[];
}

/**
 * The sink port. It has one writer, which calls `write` in order and never twice at once.
 * Queries may run at any time. Their totals are exact, as a bigint where a number would not be.
 */
export interface Sink extends PlanRunner {
  /** Creates the tables that are missing. */
  prepare(tables: readonly TableSchema[]): Promise<void>;
  /** The last batch of which any row may be stored. All batches before it are stored whole. */
  lastBatch(): Promise<BatchMark | null>;
  /** Resolves once the batch is durable and visible. Writing the last batch again completes it, and doubles nothing. */
  write(mark: BatchMark, tables: readonly TableChanges[]): Promise<void>;
  close(): Promise<void>;
}
