// Whether the log still has all that some tables were built from.
import { distance, type Log, type Position } from "../ingestion/mod.ts";
import type { Sink } from "../olap/mod.ts";
import { memoOf } from "../runtime/mod.ts";

/** Nothing was changed, and the message says what to do. */
export class RebuildRefused extends Error {
  override readonly name = "RebuildRefused";
}

/** The part of the log that some tables reflect. */
export interface Span {
  /** In the partitions where that is past offset 0. */
  readonly beginnings: Position;
  readonly end: Position;
}

/** Null if they are empty. */
export async function spanOf(sink: Sink): Promise<Span | null> {
  const last = (await sink.lastBatches()).at(-1);
  return last ? { beginnings: memoOf(last).beginnings, end: last.to } : null;
}

/** What tables that were filled now would reflect. */
export async function spanLeftIn(log: Log): Promise<Span> {
  const follower = await log.follow(null);
  const { began = {} } = await follower.read({}, { bytesMax: 1 }).finally(() => follower.close());
  return { beginnings: began, end: await log.end() };
}

/** How many records of one span are before another's beginning, or in a partition that the log has no more. */
export function recordsLost(old: Span, { beginnings, end }: Span): number {
  const gone = Object.entries(old.end).map(([partition, offset]) => [
    partition,
    partition in end ? Math.min(offset, beginnings[partition] ?? 0) : offset,
  ]);
  return distance(old.beginnings, Object.fromEntries(gone));
}

/** `isLost` if the tables themselves are no longer whole. */
export function historyGone(cause: string, isLost = false): RebuildRefused {
  const ways = isLost
    ? "Restore what was lost from a backup, and restart"
    : "Go back to the earlier model and settings; or, if no rule gives other results, run `freshet rebuild --keep-rows`";
  return new RebuildRefused(
    `${cause}, so a rebuild would lack rows. Nothing was changed. ${ways}; or run \`freshet rebuild --partial\` to build from what is left`,
  );
}
