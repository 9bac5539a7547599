// Keeps the first or last row of each group.
// Emits: a change whenever a group's winner changes.
// Keeps: for events, which are never taken back, only the winner; otherwise every row, best first.
// Frees: a group whose rows are all deleted, and rows that have expired and can win over no other.
import type { DedupNode, Row } from "../model/mod.ts";
import type { Change, KeyOf, RowOrder, SameRow, Spent } from "../rows/mod.ts";
import { emit, keyOf, listPacking, orderBy, rowPacking, sameIn } from "../rows/mod.ts";
import { type Cell, editsByCell, type Space, type State, type Sweep, sweepOf } from "../state/mod.ts";

type Winners = Map<Cell<Row[]>, Row | null>;

export class KeepOne {
  readonly #groups: Space<Row[]>;
  readonly #groupOf: KeyOf;
  readonly #ownKey: KeyOf;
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
    this.#ownKey = keyOf(node.input.key);
    this.#order = node.keep === "first" ? ascending : (a, b) => ascending(b, a);
    this.#same = sameIn(columns);
  }

  /** A row with a null in `by` belongs to no group. */
  async run(changes: readonly Change[]): Promise<Change[]> {
    const winnersBefore = await (this.node.input.events
      ? this.#keepWinners(changes)
      : this.#keepAll(changes));
    const output: Change[] = [];
    for (const [cell, before] of winnersBefore) emit(output, before, cell.value?.[0] ?? null, this.#same);
    return output;
  }

  /** Those of a batch that could win. Only they need be sent to another shard, however many events a group has. */
  contenders(changes: readonly Change[]): readonly Change[] {
    if (!this.node.input.events) return changes;
    const best = new Map<string, Change>();
    for (const change of changes) {
      const group = change.after && this.#groupOf(change.after);
      if (group === null) continue;
      const rival = best.get(group)?.after;
      if (!rival || this.#order(change.after as Row, rival) < 0) best.set(group, change);
    }
    return [...best.values()];
  }

  /** A winner goes only with its whole group, since no other may take its place in silence. */
  sweep(spent: Spent): Sweep {
    const rest = (live: Row[], rows: Row[]): Row[] | undefined =>
      live.length === 0 ? undefined : live[0] === rows[0] ? live : rows;
    return sweepOf(this.#groups, spent, (rows) => rows, rest);
  }

  async #keepWinners(changes: readonly Change[]): Promise<Winners> {
    const winnersBefore: Winners = new Map();
    const cells = await this.#groups.fetch(changes.map(({ after }) => after && this.#groupOf(after)));
    changes.forEach(({ after }, at) => {
      const cell = cells[at];
      const winner = cell?.value?.[0] ?? null;
      if (!cell || !after || (winner && this.#order(after, winner) >= 0)) return;
      winnersBefore.getOrInsert(cell, winner);
      this.#groups.set(cell, [after]);
    });
    return winnersBefore;
  }

  async #keepAll(changes: readonly Change[]): Promise<Winners> {
    const winnersBefore: Winners = new Map();
    for (const [cell, edits] of await editsByCell(this.#groups, changes, [this.#groupOf])) {
      winnersBefore.set(cell, cell.value?.[0] ?? null);
      const rows = edits.applyTo(cell.value ?? [], this.#ownKey).sort(this.#order);
      this.#groups.set(cell, rows.length > 0 ? rows : undefined);
    }
    return winnersBefore;
  }
}
