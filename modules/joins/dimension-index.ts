// A dimension's rows, by the value that facts look them up with.
// Emits: for each value whose rows changed, what they were and are.
// Keeps: every version of every row; and for a value with no row, the time of the earliest fact that asked.
// Frees: nothing but rows that the dimension itself drops.
import type { Row, TableNode } from "../model/mod.ts";
import {
  type Change,
  type KeyOf,
  keyOf,
  listPacking,
  orderBy,
  type RowOrder,
  rowPacking,
} from "../rows/mod.ts";
import { type Cell, editsByCell, type Space, type State } from "../state/mod.ts";

export interface Candidates {
  /** Where several are valid at once, the first wins. */
  readonly rows: readonly Row[];
  /** The first, if it is valid at all times, as most are. */
  readonly always: Row | undefined;
  /** Null if no fact has asked in vain, so that a new row has nothing to repair. */
  readonly missedSinceMs: number | null;
}

export interface Revision {
  readonly value: string;
  readonly before: Candidates;
  readonly after: readonly Row[];
}

const NONE: Candidates = { rows: [], always: undefined, missedSinceMs: null };

export class DimensionIndex {
  readonly #values: Space<Candidates>;
  readonly #valuesOf: readonly KeyOf[];
  readonly #ownKey: KeyOf;
  readonly #keyOrder: RowOrder;
  readonly #versioned: boolean;

  constructor(
    readonly dimension: TableNode,
    matching: readonly string[],
    state: State,
  ) {
    const rows = listPacking(rowPacking(Object.keys(dimension.columns)));
    this.#values = state.space(DimensionIndex.nameOf(dimension, matching), {
      pack: (candidates) => candidates.missedSinceMs ?? rows.pack(candidates.rows as Row[]),
      unpack: (packed) =>
        typeof packed === "number"
          ? { ...NONE, missedSinceMs: packed }
          : this.#candidates(rows.unpack(packed)),
    });
    this.#valuesOf = matching.map((column) => keyOf([column]));
    this.#ownKey = keyOf(dimension.key);
    this.#keyOrder = orderBy(dimension.columns, dimension.key);
    this.#versioned = dimension.carried.includes("version");
  }

  static nameOf(dimension: TableNode, matching: readonly string[]): string {
    return `${dimension.name}(${matching})`;
  }

  async apply(changes: readonly Change[]): Promise<Revision[]> {
    return Array.from(await editsByCell(this.#values, changes, this.#valuesOf), ([cell, edits]) => {
      const before = cell.value ?? NONE;
      const after = edits.applyTo(before.rows, this.#ownKey).sort(this.#preference);
      this.#values.set(cell, this.#candidates(after));
      return { value: cell.key, before, after };
    });
  }

  fetch(values: readonly (string | null)[]): Promise<(Cell<Candidates> | null)[]> {
    return this.#values.fetch(values);
  }

  /** The version valid at a time. The first version also describes all that came before it. */
  validAt(rows: readonly Row[], timeMs: number): Row | undefined {
    if (!this.#versioned) return rows[0];
    for (const row of rows) {
      const begun = row.version === 1 || (row.valid_from as number) <= timeMs;
      if (begun && (row.valid_to === null || timeMs < (row.valid_to as number))) return row;
    }
    return undefined;
  }

  /** Notes that a fact of this time found no row. */
  missed(cell: Cell<Candidates>, timeMs: number): void {
    const { rows, missedSinceMs } = cell.value ?? NONE;
    if (rows.length === 0 && timeMs < (missedSinceMs ?? Infinity))
      this.#values.set(cell, { ...NONE, missedSinceMs: timeMs });
  }

  #candidates(rows: readonly Row[]): Candidates {
    const [first] = rows;
    const timeless = !this.#versioned || (first?.version === 1 && first.valid_to === null);
    return { rows, always: timeless ? first : undefined, missedSinceMs: null };
  }

  /** Live rows before deleted ones, then the newest. */
  readonly #preference: RowOrder = (a, b) =>
    (this.#versioned &&
      (Number(a.is_deleted) - Number(b.is_deleted) || Number(b.valid_from) - Number(a.valid_from))) ||
    this.#keyOrder(a, b);
}
