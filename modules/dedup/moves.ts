// Rows whose key has changed, in a message that names too few columns. The rest are those of the old key as it stood then.
// Emits: the insert under the new key, and an amendment of it whenever a late step of the old key alters it.
// Keeps: for each such move, the old key's steps up to it.
// Frees: nothing.
import type { KeyedStep, Step } from "../layering/mod.ts";
import type { Row } from "../model/mod.ts";
import { listPacking, rowPacking } from "../rows/mod.ts";
import type { Cell, Space, State } from "../state/mod.ts";
import type { Bootstraps } from "./bootstraps.ts";
import { isAmendment, type LedgerRules } from "./ledger.ts";
import { ledgerPacking, stepPacking } from "./ledger-packing.ts";
import { compareSteps, compareTransactions } from "./order.ts";

/** Keys that are swapped within one moment could amend each other for ever. */
const TIED_AMENDMENTS_MAX = 16;

interface Move {
  readonly to: string;
  /** As the message had it. */
  readonly step: Step;
  /** A copy, since the old key may be used again, and its ledger then forgets these. */
  earlier: Step[];
  /** As the new key was last told. */
  image: Row;
  tiedAmendments: number;
}

type Packed = [to: string, step: unknown, earlier: unknown, image: unknown, tiedAmendments: number];

/** The old key may be used again within the same second. */
const upTo = (step: Step, ledger: readonly Step[]): Step[] =>
  ledger.filter((other) => (compareSteps(other, step) || compareTransactions(other, step)) <= 0);

export class Moves {
  readonly #byOldKey: Space<Move[]>;

  constructor(
    name: string,
    columns: readonly string[],
    private readonly rules: LedgerRules,
    private readonly bootstraps: Bootstraps,
    state: State,
  ) {
    const [steps, ledgers, rows] = [stepPacking(columns), ledgerPacking(columns), rowPacking(columns)];
    const packing = listPacking<Move>({
      pack: ({ to, step, earlier, image, tiedAmendments }): Packed => [
        to,
        steps.pack(step),
        ledgers.pack(earlier),
        rows.pack(image),
        tiedAmendments,
      ],
      unpack: (packed) => {
        const [to, step, earlier, image, tiedAmendments] = packed as Packed;
        return {
          to,
          step: steps.unpack(step),
          earlier: ledgers.unpack(earlier),
          image: rows.unpack(image),
          tiedAmendments,
        };
      },
    });
    this.#byOldKey = state.space(name, packing);
  }

  /** Null for a key that no row has left, unless it is among those that one is `leaving`. */
  async cellsOf(
    keys: readonly string[],
    leaving: readonly (string | null)[] = [],
  ): Promise<(Cell<Move[]> | null)[]> {
    await this.#byOldKey.fetch(leaving);
    return this.#byOldKey.peek(keys);
  }

  /** Gives the whole insert. `ledger` is the old key's. */
  begin(cell: Cell<Move[]>, { key: to, step }: KeyedStep, ledger: readonly Step[]): KeyedStep {
    let move = cell.value?.find((known) => known.to === to && this.rules.isRepeat(known.step, step));
    if (!move) {
      const earlier = upTo(step, ledger);
      move = { to, step, earlier, image: this.rules.complete(step, earlier), tiedAmendments: 0 };
      this.#byOldKey.set(cell, [...(cell.value ?? []), move]);
    }
    return { key: to, step: { ...step, image: move.image }, movedFrom: null };
  }

  /** Takes a step of the old key, or a bootstrap row that has been dated anew. Gives the amendments that it calls for. */
  follow(cell: Cell<Move[]>, late: Step): KeyedStep[] {
    return (cell.value ?? []).flatMap((move) => {
      const { to, step, image: old } = move;
      const order = compareSteps(late, step);
      if (order > 0 && late.sentMs === null) return [];
      this.#byOldKey.set(cell, cell.value);
      if (order === 0 && isAmendment(late) && ++move.tiedAmendments > TIED_AMENDMENTS_MAX) return [];
      const known = this.bootstraps.redate(move.earlier);
      this.rules.add(known, late);
      move.earlier = this.rules.trim(upTo(step, known));
      move.image = this.rules.complete(step, move.earlier);
      if (this.rules.same(old, move.image)) return [];
      return { key: to, step: { ...step, image: move.image, old }, movedFrom: null };
    });
  }
}
