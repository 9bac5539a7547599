// Totals of each group of rows.
// Emits: a change whenever a group's totals change.
// Keeps: each group's totals, and none of its rows.
// Frees: a group whose rows are all deleted.
import { type AggregateNode, GROUP_KEY, type Measure, type Row, type Value } from "../model/mod.ts";
import {
  type Change,
  type Environment,
  emit,
  type Packing,
  rowPacking,
  type SameRow,
  sameIn,
} from "../rows/mod.ts";
import type { Cell, Space, State } from "../state/mod.ts";

/** In the order of the node's totals, so the count comes first. They stay exact past what a column holds. */
type Sums = bigint[];

const SUMS: Packing<Sums> = {
  pack: (sums) => sums.map(String),
  unpack: (packed) => (packed as string[]).map(BigInt),
};

interface Tally {
  readonly key: string;
  /** Any row of the group. */
  readonly member: Row;
  readonly sums: Sums;
}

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
    this.#groups = state.space(name, SUMS);
    this.#measures = Object.values(node.totals);
    this.#same = sameIn(Object.keys(node.totals));
  }

  /** What a batch adds to each group. Shards send these, so that a large group is no burden to the one that has it. */
  tally(changes: readonly Change[]): Tally[] {
    const tallies = new Map<string, Tally>();
    const add = (member: Row | null, sign: number): void => {
      if (!member) return;
      const key = this.#groupOf(member);
      const { sums } = tallies.getOrInsertComputed(key, () => ({ key, member, sums: [] }));
      this.#measures.forEach(({ column }, at) => {
        sums[at] = (sums[at] ?? 0n) + BigInt(sign * (column === null ? 1 : Number(member[column])));
      });
    };
    for (const { before, after } of changes) {
      add(before, -1);
      add(after, 1);
    }
    return [...tallies.values()];
  }

  async run(tallies: readonly Tally[]): Promise<Change[]> {
    const cells = await this.#groups.fetch(tallies.map(({ key }) => key));
    const opened = new Map<Cell<Sums>, { readonly member: Row; readonly before: Sums | undefined }>();
    tallies.forEach(({ member, sums: added }, index) => {
      const cell = cells[index] as Cell<Sums>;
      opened.getOrInsert(cell, { member, before: cell.value });
      const sums = added.map((sum, at) => (cell.value?.[at] ?? 0n) + sum);
      this.#groups.set(cell, sums[0] === 0n ? undefined : sums);
    });

    const output: Change[] = [];
    for (const [{ key, value }, { member, before }] of opened)
      emit(output, this.#row(key, member, before), this.#row(key, member, value), this.#same);
    return output;
  }

  get tallyPacking(): Packing<Tally> {
    const members = rowPacking(this.node.by);
    return {
      pack: ({ key, member, sums }) => [key, members.pack(member), SUMS.pack(sums)],
      unpack: (packed) => {
        const [key, member, sums] = packed as [string, unknown, unknown];
        return { key, member: members.unpack(member), sums: SUMS.unpack(sums) };
      },
    };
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
