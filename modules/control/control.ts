/** Who makes a change, when and why. */
export interface Signature {
  readonly atMs: number;
  readonly by: string;
  readonly reason: string | null;
}

export interface Stored {
  readonly kind: string;
  readonly name: string;
  /** Null for a removal. */
  readonly value: unknown;
}

/** A line of the audit trail. Later ones have higher ids, and none is ever changed. */
export interface AuditLine extends Signature, Stored {
  readonly id: number;
}

export interface AuditSearch {
  readonly kinds: readonly string[];
  readonly name?: string | undefined;
  readonly beforeId?: number | undefined;
  readonly limit: number;
}

/** Gives the value to store, null to remove it, or undefined to leave it be. If it throws, nothing changes. */
export type Revise<T> = (present: T | null) => T | null | undefined;

/**
 * JSON values of one kind, by name. A change has survived a power loss by the time it resolves, and any later read, by any
 * process, sees it. While a shared database is down, calls throw `Unavailable`.
 */
export interface Shelf<T> {
  /** How long ago `watch` last made sure that it had missed nothing. */
  readonly ageMs: number;
  get(name: string): Promise<T | null>;
  /** In the order of their names. */
  all(): Promise<Map<string, T>>;
  /** A change that is signed is stored together with its line in the audit trail, or not at all. */
  put(name: string, value: T, signature?: Signature): Promise<void>;
  remove(name: string, signature?: Signature): Promise<void>;
  /** Gives the value that stands. Of several at once, one wins. */
  putIfAbsent(name: string, value: T): Promise<T>;
  /** No other change falls between its read and its write. Gives the value that stands. */
  update(name: string, revise: Revise<T>, signature?: Signature): Promise<T | null>;
  /** Calls back after changes, within a second of another process's. Gives the way to stop. */
  watch(listener: () => void): () => void;
}

export interface ShelfOptions {
  /** While the database is down, reads give what it last held. */
  readonly outlastsOutage?: boolean;
}

/** The control port. */
export interface Control {
  shelf<T>(kind: string, options?: ShelfOptions): Shelf<T>;
  /** The newest first. */
  audit(search: AuditSearch): Promise<AuditLine[]>;
  /** For an embedded one: copies it as it is now, to a path that it can be opened at. */
  copyTo?(path: string): Promise<void>;
  close(): Promise<void>;
}

/** What a data folder brings to a shared database. */
export interface Belongings {
  readonly folderId: string;
  readonly entries: readonly Stored[];
  /** The oldest first. */
  linesAfter(id: number): Promise<AuditLine[]>;
}

/** One namespace of a database that several processes share. */
export interface SharedControl extends Control {
  /** Tells it from any other, and from one that has taken its place. */
  readonly id: string;
  /** All or nothing: takes the entries whose names it has never had, and the lines that it has not taken before. */
  adopt(belongings: Belongings): Promise<void>;
  /** Calls back with all that it has had, and then with each change. */
  follow(listener: (changes: readonly Stored[]) => void): void;
}
