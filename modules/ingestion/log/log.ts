import type { Rejection } from "../record.ts";

/** The next offset to read in each partition. A partition that is not named is at its beginning. */
export type Position = Readonly<Record<string, number>>;

/** What is known of records beside their text. */
export interface Arrival {
  readonly source: string;
  readonly receivedMs: number;
  /** Set when the records are bare rows of one table. */
  readonly snapshot: { readonly table: string; readonly asOfMs: number } | null;
}

/** Records that arrived together. Each, rejected or not, takes one offset. */
export interface Entry extends Arrival {
  /** One line of JSON each. */
  readonly records: readonly string[];
  readonly rejections: readonly Rejection[];
}

export interface Run {
  readonly entries: readonly Entry[];
  /** Where the next read starts. */
  readonly to: Position;
}

/** Records that a reader needs were removed by retention. */
export class LogGap extends Error {
  override readonly name = "LogGap";
}

/** The log port: the ODS, from which all else can be rebuilt. It has one reader. */
export interface Log {
  /**
   * Resolves once the entry would survive a power loss, with a position past it. Entries are read
   * back in the order of these calls. If it rejects, the entry may or may not be there.
   */
  append(entry: Entry): Promise<Position>;
  /**
   * The durable entries after `from`: about `bytesMax` of them, or at least one, and none past `until`.
   * Does not wait for more. Both positions must be ones that this log gave. Throws `LogGap`.
   */
  read(from: Position, limits: { bytesMax: number; until?: Position }): Promise<Run>;
  /** A position past everything acknowledged so far. */
  end(): Promise<Position>;
  /** Calls back whenever there may be more to read. */
  onAppend(listener: () => void): void;
  /** Nothing before this will be needed to recover, so retention may remove it. */
  release(before: Position): Promise<void>;
  close(): Promise<void>;
}

/** How many offsets lie after `from` and before `to`. */
export function distance(from: Position, to: Position): number {
  return Object.entries(to).reduce(
    (sum, [partition, end]) => sum + Math.max(0, end - (from[partition] ?? 0)),
    0,
  );
}
