import { type Change, type KeyOf, RowEdits } from "../rows/mod.ts";
import type { Cell, Space } from "./space.ts";

/** Sorts changes into the cells that their rows leave and enter, where a row is kept under each of `keys`. */
export async function editsByCell<T>(
  space: Space<T>,
  changes: readonly Change[],
  keys: readonly KeyOf[],
): Promise<Map<Cell<T>, RowEdits>> {
  const edits = new Map<Cell<T>, RowEdits>();
  const editsOf = (cell: Cell<T>): RowEdits => edits.getOrInsertComputed(cell, () => new RowEdits());
  for (const keyOf of keys) {
    const cells = await space.fetch(keysOf(changes, keyOf));
    changes.forEach(({ before, after }, at) => {
      const [from, to] = [cells[2 * at], cells[2 * at + 1]];
      if (from && before) editsOf(from).removed.push(before);
      if (to && after) editsOf(to).added.push(after);
    });
  }
  return edits;
}

/** The key before and the key after, for each change in turn. */
export function keysOf(changes: readonly Change[], keyOf: KeyOf): (string | null)[] {
  const keys: (string | null)[] = [];
  for (const { before, after } of changes) keys.push(before && keyOf(before), after && keyOf(after));
  return keys;
}
