import type { Row } from "../model/mod.ts";

/**
 * What every operator takes and emits: an insert (no `before`), an update, or a delete (no `after`).
 * Both images have the same key. A batch holds at most one change for each key, except that an event may repeat.
 * Rows are shared between operators, so nobody alters one.
 */
export interface Change {
  readonly before: Row | null;
  readonly after: Row | null;
}

/** A step's rows by key, as they stand once the batch has passed that step. Calls must not overlap. */
export type Finder = (keys: readonly string[]) => Promise<(Row | null)[]>;

/** Gives those of a step's rows on which no row within retention can depend. Calls must not overlap. */
export type Spent = (rows: readonly Row[]) => Promise<readonly Row[]>;

export type SameRow = (a: Row, b: Row) => boolean;

/** Adds a change to `changes`, unless nothing changed. */
export function emit(changes: Change[], before: Row | null, after: Row | null, same: SameRow): void {
  if (before === after || (before !== null && after !== null && same(before, after))) return;
  changes.push({ before, after });
}

/** What one batch does to a list of rows. Applied at once, a key with many rows costs one pass and not one for each. */
export class RowEdits {
  readonly removed: Row[] = [];
  readonly added: Row[] = [];

  get isEmpty(): boolean {
    return this.removed.length + this.added.length === 0;
  }

  /** An added row replaces any with its key. */
  applyTo(rows: readonly Row[], keyOf: (row: Row) => unknown): Row[] {
    if (rows.length === 0 && this.added.length <= 1) return this.added;
    const byKey = new Map<unknown, Row>();
    for (const row of rows) byKey.set(keyOf(row), row);
    for (const row of this.removed) byKey.delete(keyOf(row));
    for (const row of this.added) byKey.set(keyOf(row), row);
    return [...byKey.values()];
  }
}
