// Adds to each row the columns of the row that it refers to.
// Emits: a change whenever either side's change revises a joined row.
// Keeps and frees: what `Families` and `Parents` do.
import type { JoinNode, Row } from "../model/mod.ts";
import type { Change, Environment, SameRow, Spent } from "../rows/mod.ts";
import { emit, generate, objectSource, pickSources, sameIn } from "../rows/mod.ts";
import type { State, Sweep } from "../state/mod.ts";
import { Families } from "./families.ts";
import type { Parents } from "./parents.ts";

type Combine = (row: Row, other: Row | null) => Row | null;

export class Join {
  readonly families: Families;
  readonly #counts: { waiting: number };
  readonly #combine: Combine;
  readonly #same: SameRow;

  constructor(
    node: JoinNode,
    readonly parents: Parents,
    name: string,
    state: State,
    environment: Environment,
  ) {
    const kinship = { parents, parentKey: node.otherOn, child: node.input, reference: node.on };
    this.families = new Families(kinship, name, state);
    this.#counts = state.note(name, { waiting: 0 });
    this.#combine = combiner(node, environment);
    this.#same = sameIn(Object.keys(node.columns));
  }

  /** How many rows have no partner yet. */
  get waiting(): number {
    return this.#counts.waiting;
  }

  async run(changes: readonly Change[], otherChanges: readonly Change[]): Promise<Change[]> {
    const { families, moves } = await this.families.revise(otherChanges, changes);
    const output: Change[] = [];
    for (const { change, from, to } of moves) {
      const was = change.before && this.#combine(change.before, from?.parent.before ?? null);
      emit(output, was, change.after && this.#combine(change.after, to?.parent.after ?? null), this.#same);
    }
    for (const { parent, parentChanged, childrenBefore, children, edits } of families) {
      const { before, after } = parent;
      this.#counts.waiting += (after ? 0 : children.length) - (before ? 0 : childrenBefore.length);
      if (!parentChanged || childrenBefore.length === 0) continue;
      const moved = edits.isEmpty ? null : new Set(edits.added);
      for (const row of children)
        if (!moved?.has(row)) emit(output, this.#combine(row, before), this.#combine(row, after), this.#same);
    }
    return output;
  }

  sweep(spent: Spent): Sweep {
    return this.families.sweep(async (children) => {
      const gone = await spent(children);
      this.#counts.waiting -= (await this.families.parentsOf(gone)).filter((parent) => !parent).length;
      return gone;
    });
  }
}

function combiner({ mode, columns, take }: JoinNode, environment: Environment): Combine {
  const { sources, scope } = pickSources(take, environment, "other", "row");
  const joined = objectSource(Object.keys(columns), (name) => sources[name] ?? `row.${name}`);
  const padded = objectSource(Object.keys(columns), (name) => (sources[name] ? "null" : `row.${name}`));
  return generate(`(row, other) => other ? ${joined} : ${mode === "inner" ? "null" : padded}`, scope);
}
