export interface Place {
  readonly table: string;
  readonly period: string;
}

/** What a generation has stored. It is kept in an index of its own, and whatever does not agree with it is refused. */
export interface Ledger {
  /** Those that have an index. */
  readonly places: readonly Place[];
  /** Throws unless the ledger and these indices hold all that was written to them. */
  check(places: readonly Place[], signal?: AbortSignal): Promise<void>;
  /** Whether another process may have removed this index, with good reason, while this one works on it. */
  hasExpired(place: Place): boolean;
}
