/** New values for some keys of one space. Null deletes a key. */
export interface StateWrite {
  readonly space: string;
  readonly keys: readonly string[];
  readonly values: readonly (Uint8Array | null)[];
}

/** The store no longer holds all that was committed. It refuses every read and commit until it is claimed again. */
export class StateLost extends Error {
  override readonly name = "StateLost";
}

/**
 * The state port: bytes by space and key. A space's name holds no NUL; a key may be any well-formed text.
 *
 * State is what the log adds up to at some position, which is stored with it. A store may therefore
 * lose its latest commits, as long as it loses them whole, and throws `StateLost` if it does so while open.
 */
export interface StateStore {
  /** The value of each key, in one round trip. Sees every commit that has resolved. */
  read(space: string, keys: readonly string[]): Promise<(Uint8Array | undefined)[]>;
  /** Every key that a space holds throughout, in pages and in no order. A key may come twice. */
  keys(space: string): AsyncIterable<string[]>;
  /** Applies all of the writes or none. Safe to repeat. */
  commit(writes: readonly StateWrite[]): Promise<void>;
  /** After `StateLost`, goes on from whatever is left. */
  claim(): Promise<void>;
  /** Forgets everything: at once, or in the order of the spaces' names. */
  clear(): Promise<void>;
  /** For an embedded store: copies it as it is between two commits, to a path that it can be opened at. */
  copyTo?(path: string): Promise<void>;
  /** For a store on a server: leaves no trace of it. Only `close` may follow. */
  drop?(): Promise<void>;
  close(): Promise<void>;
}

/** A place among the notes. The id differs once the store has lost them. */
export interface NoteCursor {
  readonly id: string;
  readonly number: number;
}

/** The latest few MiB of what a group's processes have told each other. Calls throw `Unavailable`. */
export interface Notes {
  append(texts: readonly string[]): Promise<void>;
  /** `texts` is null unless it would be all that came after the cursor. */
  after(cursor: NoteCursor | null): Promise<{ cursor: NoteCursor; texts: string[] | null }>;
  /** One text, which stands until the next. */
  pin(text: string): Promise<void>;
  pinned(): Promise<string | null>;
}

/** The stores of one generation's shards, and a board on which they say how far they are. Any number of processes may have it open. */
export interface ShardedStore {
  readonly notes: Notes;
  /** From now on the stores of earlier epochs throw `Fenced`. So does this, if there is a later one. */
  claim(shard: number, epoch: number): Promise<StateStore>;
  /** For reading only. It throws `Unavailable` once the shard's store is lost or claimed again. */
  viewOf(shard: number): Promise<StateStore>;
  /** Puts these texts on the board by name, and gives all that it has. It may lose any. Throws `Unavailable`. */
  post(texts: ReadonlyMap<string, string>): Promise<Record<string, string>>;
  /** Leaves no trace of it. Only `close` may follow. */
  drop(): Promise<void>;
  close(): void;
}
