// Keeps the first or last row of each group.
// Emits: a change whenever a group's winner changes.
// Keeps: for events, which are never taken back, only the winner; otherwise every row, best first.
// Frees: a group whose rows are all deleted.
import type { DedupNode, Row } from "../model/mod.ts";
import type { Change, KeyOf, RowOrder, SameRow } from "../rows/mod.ts";
import { emit, keyOf, listPacking, orderBy, rowPacking, sameIn } from "../rows/mod.ts";
import type { Cell, Space, State } from "../state/mod.ts";

export class KeepOne {
  readonly #groups: Space<Row[]>;
  readonly #groupOf: KeyOf;
  readonly #order: RowOrder;
  readonly #same: SameRow;

  constructor(
    private readonly node: DedupNode,
    name: string,
    state: State,
  ) {
    const columns = Object.keys(node.columns);
    const ascending = orderBy(node.columns, [...node.orderBy, ...node.input.key]);
    this.#groups = state.space(name, listPacking(rowPacking(columns)));
    this.#groupOf = keyOf(node.key);
    this.#order = node.keep === "first" ? ascending : (a, b) => ascending(b, a);
    this.#same = sameIn(columns);
  }

  /** A row with a null in `by` belongs to no group. */
  async run(changes: readonly Change[]): Promise<Change[]> {
    const winnersBefore = new Map<Cell<Row[]>, Row | null>();
    const revise = (cell: Cell<Row[]>, rows: Row[]): void => {
      if (!winnersBefore.has(cell)) winnersBefore.set(cell, cell.value?.[0] ?? null);
      this.#groups.set(cell, rows.length > 0 ? rows : undefined);
    };

    if (!this.node.input.events) {
      const left = await this.#groups.fetch(changes.map(({ before }) => before && this.#groupOf(before)));
      changes.forEach(({ before }, at) => {
        const cell = left[at];
        if (cell && before) revise(cell, cell.value?.filter((row) => this.#order(row, before) !== 0) ?? []);
      });
    }
    const joined = await this.#groups.fetch(changes.map(({ after }) => after && this.#groupOf(after)));
    changes.forEach(({ after }, at) => {
      const cell = joined[at];
      if (!cell || !after) return;
      const winner = cell.value?.[0];
      if (!this.node.input.events) revise(cell, [...(cell.value ?? []), after].sort(this.#order));
      else if (!winner || this.#order(after, winner) < 0) revise(cell, [after]);
    });

    const output: Change[] = [];
    for (const [cell, before] of winnersBefore) emit(output, before, cell.value?.[0] ?? null, this.#same);
    return output;
  }
}
