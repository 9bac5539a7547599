// Adds to each row columns computed from all the rows that refer to it.
// Emits: a change whenever a change of the row, or of one that refers to it, revises the result.
// Keeps and frees: what `Families` and `Parents` do.
import type { JoinNode, Row } from "../model/mod.ts";
import type { Change, Environment, Finder, SameRow, Spent } from "../rows/mod.ts";
import { emit, generate, objectSource, pickSources, sameIn } from "../rows/mod.ts";
import type { State, Sweep } from "../state/mod.ts";
import { Families, NO_ROWS } from "./families.ts";
import type { Parents } from "./parents.ts";

export class Gather {
  readonly families: Families;
  readonly #combine: (row: Row | null, others: readonly Row[]) => Row | null;
  readonly #same: SameRow;

  constructor(
    { on, other, otherOn, take, columns }: JoinNode,
    readonly parents: Parents,
    name: string,
    state: State,
    environment: Environment,
  ) {
    const { sources, scope } = pickSources(take, environment, "others", "row");
    const gathered = objectSource(Object.keys(columns), (column) => sources[column] ?? `row.${column}`);
    this.families = new Families({ parents, parentKey: on, child: other, reference: otherOn }, name, state);
    this.#combine = generate(`(row, others) => row && ${gathered}`, scope);
    this.#same = sameIn(Object.keys(columns));
  }

  async run(changes: readonly Change[], otherChanges: readonly Change[]): Promise<Change[]> {
    const { families, childless } = await this.families.revise(changes, otherChanges);
    const output: Change[] = [];
    const revise = ({ before, after }: Change, earlier: readonly Row[], others: readonly Row[]): void =>
      emit(output, this.#combine(before, earlier), this.#combine(after, others), this.#same);
    for (const change of childless) revise(change, NO_ROWS, NO_ROWS);
    for (const { parent, childrenBefore, children } of families) revise(parent, childrenBefore, children);
    return output;
  }

  sweep(spent: Spent): Sweep {
    return this.families.sweep(spent);
  }

  readonly find: Finder = async (keys) => {
    const rows = await this.parents.find(keys);
    const others = await this.families.childrenOf(keys);
    return rows.map((row, at) => this.#combine(row, others[at] ?? NO_ROWS));
  };
}
