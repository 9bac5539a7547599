import type { Zone } from "../calendar/mod.ts";
import type { Position } from "../ingestion/mod.ts";
import { type Links, Lost, type Notices } from "../links/mod.ts";
import type { Rollup, Row, TableSchema, Value } from "../model/mod.ts";
import type { Plan, PlanRunner } from "../query/mod.ts";
import type { Change } from "../rows/mod.ts";
import type { SqlAnswer, SqlRequest } from "./sql/user-sql.ts";

/** Takes the next rows. No more are read until it resolves. If it rejects, so does the scan. */
export type TakeRows = (rows: Row[]) => Promise<void>;

/** Fixes a batch: its rows are what the log gives between these positions. */
export interface BatchMark {
  /** Counts up from 1, and is the version of the batch's rows. */
  readonly number: number;
  readonly from: Position;
  readonly to: Position;
  /** JSON that recovery needs. The sink only keeps it. */
  readonly memo?: unknown;
}

/**
 * A `before` may lack the columns that lookups fill: its key and time find the stored row. A key has at most one change,
 * and with no `before` it is new. In a table of events, though, a row may come any number of times, in
 * this batch or another, with the same time. The sink keeps one: it is the set of the events seen.
 */
export interface TableChanges {
  readonly table: TableSchema;
  readonly changes: readonly Change[];
  /** No stored row before this time waits for a repair, so looking it up again would give what it has. */
  readonly repairedBeforeMs?: number | undefined;
}

/** What a plan becomes. */
export type Translation =
  | {
      readonly language: "sql";
      readonly sql: string;
      /** For `$1`, `$2` and so on. A hash is a bigint. */
      readonly parameters: readonly (Value | readonly Value[])[];
    }
  | { readonly language: "dsl"; readonly index: string; readonly searches: readonly object[] };

/**
 * The sink port. It has one writer, whose batches are stored in the order of its calls.
 * Text is well-formed and never begins with a byte order mark. A cancelled query rejects with the reason of its signal.
 * Queries may run at any time. Their totals are exact, as a bigint where a number would not be.
 */
export interface Sink extends PlanRunner {
  /** How many calls of `write` may be unresolved at once. */
  readonly writesInFlightMax: number;
  /** Creates the tables that are missing. Unless they are `hidden`, a server's views or aliases now show these. */
  prepare(tables: readonly TableSchema[], hidden?: boolean): Promise<void>;
  /** For a sink that keeps rollups: builds these as it finds time, and answers from them. Follows `prepare`, before any write. */
  rollUp?(rollups: readonly Rollup[], zone: Zone, notices: Notices): Promise<void>;
  /** Gives what `query` would, as it was when the scan began, without holding it all. */
  scan(plan: Plan, take: TakeRows, signal: AbortSignal): Promise<void>;
  /** For a sink that speaks SQL: runs a user's SELECT, which can reach nothing but the given tables. */
  select?(request: SqlRequest, signal: AbortSignal): Promise<SqlAnswer>;
  /** Where one search depends on the answer to another, the first few are run to find out. */
  translate(plan: Plan, signal?: AbortSignal): Promise<Translation>;
  /** What a table takes on disk, with rows that have been replaced since. Null if it has not been built. */
  bytesOf(table: TableSchema): Promise<number | null>;
  /** The last batches, in order, which may be stored in part. All before them are stored whole, and none after. */
  lastBatches(): Promise<BatchMark[]>;
  /**
   * Resolves once the batch is visible, and durable unless there is a `sync`, however long its server is down. Writing the last batches
   * again completes them, and doubles nothing. After a failure the sink must be opened again.
   */
  write(mark: BatchMark, tables: readonly TableChanges[]): Promise<void>;
  /** Resolves once every batch written is durable. Until then a crash may lose the last ones, whole. */
  sync?(): Promise<void>;
  /**
   * Frees the space of a table's rows before this time, at least where a whole month has passed. Rows with no time stay.
   * Every write must be durable by now, and no later one has a row before that time. Safe to repeat.
   */
  expire(table: TableSchema, beforeMs: number): Promise<void>;
  /** For an embedded sink: copies every batch written so far, and none in part, to a path that it can be opened at. */
  copyTo?(path: string): Promise<void>;
  /** For a sink on a server: removes its generation's tables and their batches. Only `close` may follow. */
  drop?(): Promise<void>;
  /** Batches after `lastBatches` that it does not have, but that others have seen. Recovery cuts them as before. */
  announced?(): BatchMark[];
  /** For a sink that was opened as shared, where it takes the place of `write` and `lastBatches`. May reject with `RowsLost`. */
  writerFor?(shard: number): Promise<ShardWriter>;
  close(): Promise<void>;
}

/** A server no longer holds all that it was given. A shared generation cannot be mended: a new one must take its place. */
export class RowsLost extends Lost {}

export const SHARDS_MAX = 256;

/**
 * One shard's way into tables that several processes write. The writers of one process share their flushes.
 * A keyed row has one shard for life. An event may come from any, and `batch * SHARDS_MAX + shard` is a row's version.
 */
export interface ShardWriter {
  /** No less than the last batch whose `write` has resolved, in any process, unless the server has lost rows. */
  readonly storedBatch: number;
  /**
   * Resolves once the batch and all earlier ones given to this writer are visible and durable, however long the server is down.
   * Any process may write a batch again at any later time, and that changes nothing. May reject with `RowsLost`.
   */
  write(batch: number, tables: readonly TableChanges[]): Promise<void>;
  /** As the sink's, of only the rows whose standing version is this shard's. For plans that do not group. */
  query(plan: Plan, signal?: AbortSignal): Promise<Row[]>;
  /** Does not wait for writes under way. */
  close(): void;
}

/** What a sink on a server is opened with. */
export interface ServerSinkOptions {
  readonly url: string;
  /** Names the database or the indices. */
  readonly namespace: string;
  /** Keeps these tables and their batches apart from others in the namespace, whose tables may have the same names. */
  readonly generation: string;
  /** Where a month or a day of stored rows begins. */
  readonly zone: Zone;
  readonly links: Links;
  /** A group has this generation. Each of its processes may prepare, query, expire and write, all at once. */
  readonly isShared?: boolean | undefined;
}
