// The side of a join that has one row for each key.
// Keeps: nothing where the steps before it can find a row again, as a source table's ledger can; otherwise a copy of each row.
// Frees: the copy of a row that is deleted or has expired.
import type { Node, Row } from "../model/mod.ts";
import { type Change, type Finder, keyOf, rowPacking, type Spent } from "../rows/mod.ts";
import { type State, type Sweep, sweepOf } from "../state/mod.ts";

export interface Parents {
  readonly find: Finder;
  /** Notes a batch's changes, and gives those that are no repeat. */
  take(changes: readonly Change[]): readonly Change[] | Promise<readonly Change[]>;
  /** For copies. */
  sweep?(spent: Spent): Sweep;
}

export const foundParents = (find: Finder): Parents => ({ find, take: (changes) => changes });

export function copiedParents(node: Node, name: string, state: State): Parents {
  const rows = state.space<Row>(name, rowPacking(Object.keys(node.columns)));
  const ownKey = keyOf(node.key);
  return {
    find: async (keys) => (await rows.peek(keys)).map((cell) => cell?.value ?? null),
    sweep: (spent) => sweepOf(rows, spent, (row) => [row]),
    async take(changes) {
      const cells = await rows.fetch(changes.map(({ before, after }) => ownKey((after ?? before) as Row)));
      return changes.filter(({ after }, at) => {
        const cell = cells[at];
        if (!cell || (node.events && cell.value)) return false;
        rows.set(cell, after ?? undefined);
        return true;
      });
    },
  };
}
