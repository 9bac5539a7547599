import type { Seat, ShardedLog } from "../ingestion/mod.ts";
import type { Sink } from "../olap/mod.ts";
import type { ShardedStore } from "../state/mod.ts";

/** Where a group keeps one generation. */
export interface GroupParts {
  readonly count: number;
  readonly seat: Seat;
  readonly log: ShardedLog;
  readonly stores: ShardedStore;
  /** It was opened as shared. */
  readonly sink: Sink;
  /** Given if something will replace the generation after a loss. Otherwise that is a failure. */
  readonly lost?: AbortController | undefined;
  /** Gives the first value that any process has proposed under this name. */
  agreeOn(name: string, proposal: string): Promise<string>;
}
