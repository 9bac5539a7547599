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

export type SameRow = (a: Row, b: Row) => boolean;

/** Adds a change to `changes`, unless nothing changed. */
export function emit(changes: Change[], before: Row | null, after: Row | null, same: SameRow): void {
  if (before === after || (before !== null && after !== null && same(before, after))) return;
  changes.push({ before, after });
}
