/** Who makes a change, when and why. */
export interface Signature {
  readonly atMs: number;
  readonly by: string;
  readonly reason: string | null;
}

/** A line of the audit trail. Later ones have higher ids, and none is ever changed. */
export interface AuditLine extends Signature {
  readonly id: number;
  readonly kind: string;
  readonly name: string;
  /** Null for a removal. */
  readonly value: unknown;
}

export interface AuditSearch {
  readonly kinds: readonly string[];
  readonly name?: string | undefined;
  readonly beforeId?: number | undefined;
  readonly limit: number;
}

/** JSON values of one kind, by name. A change has survived a power loss by the time it resolves. */
export interface Shelf<T> {
  get(name: string): Promise<T | null>;
  /** In the order of their names. */
  all(): Promise<Map<string, T>>;
  /** A change that is signed is stored together with its line in the audit trail, or not at all. */
  put(name: string, value: T, signature?: Signature): Promise<void>;
  remove(name: string, signature?: Signature): Promise<void>;
}

/** The control port. */
export interface Control {
  shelf<T>(kind: string): Shelf<T>;
  /** The newest first. */
  audit(search: AuditSearch): Promise<AuditLine[]>;
  /** For an embedded one: copies it as it is now, to a path that it can be opened at. */
  copyTo?(path: string): Promise<void>;
  close(): Promise<void>;
}
