import type { RawRecord, Rejection } from "../record.ts";

/** The next offset to read in each partition. A partition that is not named is at its beginning. */
export type Position = Readonly<Record<string, number>>;

/** What is known of records beside their text. */
export interface Arrival {
  readonly source: string;
  readonly receivedMs: number;
  /** Where they came from, if not over HTTP: a file, a topic's partition or a binlog. Dead letters show it. */
  readonly origin?: string | undefined;
  /** Set when the records are bare rows of one table. */
  readonly snapshot: { readonly table: string; readonly asOfMs: number } | null;
}

/** A record as a broker holds it. Its `line` is its offset, and a tombstone has no text. */
export interface Message extends RawRecord {
  readonly receivedMs: number;
}

/** Records that arrived together. Each, rejected or not, takes one offset. */
export interface Entry extends Arrival {
  /** One line of JSON each. */
  readonly records: readonly string[];
  readonly rejections: readonly Rejection[];
  /** On its way into a `keyed` log: the device or row of each record, where it has one. */
  readonly keys?: readonly (string | null)[];
  /**
   * On its way out of a log that others write to: the messages that `records` are the text of. Nobody may have
   * checked them, so they can span lines, hold secrets or be no JSON at all.
   */
  readonly messages?: readonly Message[];
  /** On its way out of a log that has several. */
  readonly partition?: string;
  /** On its way to a shard: what other shards have sent it, in place of records. */
  readonly parcels?: readonly Uint8Array[];
}

export interface Run {
  readonly entries: readonly Entry[];
  /** Where the next read starts. */
  readonly to: Position;
  /** Where the read began in partitions that `from` did not name, if that was past offset 0. */
  readonly began?: Position;
}

/** Records that a reader needs were removed by retention. */
export class LogGap extends Error {
  override readonly name = "LogGap";
}

export interface ReadLimits {
  readonly bytesMax: number;
  readonly until?: Position | undefined;
  /** Going on without some of these records would give wrong answers, so no operator may accept their loss now. */
  readonly whole?: boolean;
}

/** One reader's view of the log. */
export interface LogReader {
  /**
   * The durable entries after `from`: about `bytesMax` of them, or at least one. Both positions must be ones
   * that this log gave. A run may pass offsets that hold no record. Throws `LogGap`.
   *
   * Without `until`, it gives what is at hand and does not wait for more. With it, this is a replay: it gives
   * nothing past `until`, waits for what is before it, and reads a partition that `from` does not name from 0.
   */
  read(from: Position, limits: ReadLimits): Promise<Run>;
  /** A position past everything acknowledged so far, to any writer. */
  end(): Promise<Position>;
  /** The end as last heard of, without asking. */
  readonly knownEnd: Position;
  /** Calls back whenever there may be more to read. Gives a function that ends that. */
  onAppend(listener: () => void): () => void;
  /** This reader needs nothing before here to recover. Retention may remove what no open reader needs. */
  release(before: Position): Promise<void>;
  close(): Promise<void>;
}

/** The log port: the ODS, from which all else can be rebuilt. It is its own main reader. */
export interface Log extends LogReader {
  /** It has partitions, and keeps the order only of records that have the same key. */
  readonly keyed?: boolean;
  /**
   * Resolves once the entry would survive a power loss, with a position past it. The records of a partition
   * are read back in the order of these calls. If it rejects, the entry may or may not be there.
   */
  append(entry: Entry): Promise<Position>;
  /**
   * Another reader, of one source's entries or all. In a partition that `from` does not name, it begins at the earliest
   * record that is left. Closing it leaves the log open.
   */
  follow(source: string | null): Promise<LogReader>;
  /** For an embedded log: copies what it holds now into a new folder. Nothing may be released meanwhile. */
  copyTo?(directory: string): Promise<void>;
}

/** The furthest of these in each partition. */
export function furthest(...positions: readonly Position[]): Position {
  const ends: Record<string, number> = {};
  for (const position of positions)
    for (const partition in position)
      ends[partition] = Math.max(ends[partition] ?? 0, position[partition] ?? 0);
  return ends;
}

/** How many offsets lie after `from` and before `to`. */
export function distance(from: Position, to: Position): number {
  return Object.entries(to).reduce(
    (sum, [partition, end]) => sum + Math.max(0, end - (from[partition] ?? 0)),
    0,
  );
}
