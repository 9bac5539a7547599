import type { Row } from "../model/mod.ts";
import type { Spent } from "../rows/mod.ts";
import type { Space } from "./space.ts";

/** Frees what has expired in one space. */
export interface Sweep {
  readonly space: string;
  /** Call between batches, with any of the space's keys. Safe to repeat. */
  free(keys: readonly string[]): Promise<void>;
}

/** `rest` gives what is left of a value, some of whose rows are spent, or undefined for nothing. */
export function sweepOf<T>(
  space: Space<T>,
  spent: Spent,
  rowsOf: (value: T) => readonly Row[],
  rest: (live: Row[], value: T) => T | undefined = () => undefined,
): Sweep {
  return {
    space: space.name,
    async free(keys) {
      const held = (await space.peek(keys)).flatMap((cell) =>
        cell?.value ? { cell, value: cell.value, rows: rowsOf(cell.value) } : [],
      );
      const gone = new Set(await spent(held.flatMap(({ rows }) => rows)));
      for (const { cell, value, rows } of held) {
        const live = rows.filter((row) => !gone.has(row));
        if (live.length < rows.length) space.set(cell, rest(live, value));
      }
    },
  };
}
