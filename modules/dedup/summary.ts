// Totals of each group of rows.
// Emits: a change whenever a group's totals change.
// Keeps: each group's totals, and none of its rows.
// Frees: a group whose rows are all deleted.
import { type AggregateNode, GROUP_KEY, type Measure, type Row, type Value } from "../model/mod.ts";
import { type Change, type Environment, emit, type SameRow, sameIn } from "../rows/mod.ts";
import { type Cell, keysOf, type Space, type State } from "../state/mod.ts";

/** In the order of the node's totals, so the count comes first. They stay exact past what a column holds. */
type Sums = readonly bigint[];

export class Summary {
  readonly #groups: Space<Sums>;
  readonly #measures: readonly Measure[];
  readonly #same: SameRow;

  constructor(
    private readonly node: AggregateNode,
    name: string,
    state: State,
    private readonly environment: Environment,
  ) {
    this.#groups = state.space<Sums>(name, {
      pack: (sums) => sums.map(String),
      unpack: (packed) => (packed as string[]).map(BigInt),
    });
    this.#measures = Object.values(node.totals);
    this.#same = sameIn(Object.keys(node.totals));
  }

  async run(changes: readonly Change[]): Promise<Change[]> {
    const cells = await this.#groups.fetch(keysOf(changes, this.#groupOf));
    const opened = new Map<Cell<Sums>, { readonly member: Row; readonly before: Sums | undefined }>();
    const add = (cell: Cell<Sums> | null | undefined, member: Row | null, sign: number): void => {
      if (!cell || !member) return;
      opened.getOrInsert(cell, { member, before: cell.value });
      const sums = this.#measures.map(
        ({ column }, at) =>
          (cell.value?.[at] ?? 0n) + BigInt(sign * (column === null ? 1 : Number(member[column]))),
      );
      this.#groups.set(cell, sums[0] === 0n ? undefined : sums);
    };
    changes.forEach(({ before, after }, at) => {
      add(cells[2 * at], before, -1);
      add(cells[2 * at + 1], after, 1);
    });

    const output: Change[] = [];
    for (const [{ key, value }, { member, before }] of opened)
      emit(output, this.#row(key, member, before), this.#row(key, member, value), this.#same);
    return output;
  }

  /** As in SQL, null is a value to group by. */
  readonly #groupOf = (row: Row): string => JSON.stringify(this.node.by.map((name) => row[name]?.toString()));

  #row(key: string, member: Row, sums: Sums | undefined): Row | null {
    if (!sums) return null;
    const row: Row = { [GROUP_KEY]: key };
    for (const name of this.node.by) row[name] = member[name] ?? null;
    for (const [at, name] of Object.keys(this.node.totals).entries())
      row[name] = this.#fitted(sums[at], name, key);
    return row;
  }

  #fitted(sum: bigint | undefined, name: string, group: string): Value {
    if (Number.isSafeInteger(Number(sum))) return Number(sum);
    this.environment.fault(`Cannot compute ${name}: the sum is past 2^53 of its smallest unit`, { group });
    return null;
  }
}
