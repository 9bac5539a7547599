import type { BinlogPosition, Operation } from "../ingestion/mod.ts";
import type { Value } from "../model/mod.ts";

/** A row's declared columns, where one that the message left out is undefined. */
export type Image = Record<string, Value | undefined>;

/** One change of one source row, with all that is known of its place among the others. */
export interface Step {
  readonly operation: Operation;
  /** When it happened. For a snapshot row, when its snapshot began. */
  readonly timeMs: number;
  /** The row after the step, or before a delete. Whole, except in updates and deletes. */
  readonly image: Image;
  /** For an update, the earlier values of at least the changed columns, or null if they are unknown. */
  readonly old: Image | null;
  readonly position: BinlogPosition | null;
  readonly xid: number | null;
  readonly xoffset: number | null;
  /** Hashes of the whole row before and after, if nothing else tells this change from an identical one. No row is 0. */
  readonly leaves: bigint | null;
  readonly enters: bigint | null;
  /** For a row of a Maxwell bootstrap, when it was sent. */
  readonly sentMs: number | null;
  /** The message had no time, so `timeMs` is only its arrival. */
  readonly untimed: boolean;
}

export interface KeyedStep {
  readonly key: string;
  readonly step: Step;
  /** The row's key before this step, if the step names too few columns to stand without that row. */
  readonly movedFrom: string | null;
}
