// What a log gives the processes that share it.
import type { LogReader, Position } from "./log.ts";

/** Changes on their way from one shard to another. */
export interface Parcel {
  readonly to: number;
  readonly bytes: Uint8Array;
}

/** Texts in one order that every writer sees. The oldest are forgotten, but never the last few thousand. */
export interface Tape {
  /** Resolves once it is durable, however long that takes, with its offset. It may then be at an earlier one too. */
  append(text: string): Promise<number>;
  /** The offset that the next text would get. */
  end(): Promise<number>;
  /** What is left of the offsets from `from` up to `to`. */
  read(from: number, to: number): Promise<{ readonly offset: number; readonly text: string }[]>;
}

/**
 * One generation's share of the log, cut into shards. Any number of processes may have it open.
 * Its calls, and those of its readers and tapes, throw `Lost` if parcels or tapes are gone.
 */
export interface ShardedLog {
  /** It changes if the parcels or tapes are removed and begun again. */
  readonly identity: string;
  /** Reads a fixed share of the partitions, and the shard's parcels. Entries come in the order of their partitions. */
  readerFor(shard: number): LogReader;
  tapeOf(shard: number): Tape;
  /** Resolves once they are durable, however long that takes, with a position past them. One may arrive twice. */
  send(parcels: readonly Parcel[]): Promise<Position>;
  /** A position past every parcel sent so far. */
  parcelsEnd(): Promise<Position>;
  /** The part of a shard's position that is in the log proper. */
  withoutParcels(position: Position): Position;
  /** Removes the parcels and tapes. Only `close` may follow. */
  drop(): Promise<void>;
  close(): void;
}

/** This process's place in its group. */
export interface Seat {
  /** The shards that it was last dealt. Another process may have them by now. */
  readonly shards: readonly number[];
  /** The host of each shard's owner. */
  readonly owners: readonly string[];
  readonly processes: number;
  /** Set once it is out of the group for good. */
  readonly failure?: { readonly error: unknown } | null;
  /** Gives the way to stop. */
  onChange(listener: () => void): () => void;
  /** Resolves once the group has been heard from again. */
  confirmed(): Promise<void>;
}
