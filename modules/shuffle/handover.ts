// Puts in order the changes of a key that has moved from one sender to another. The new sender's insert may come
// before the old one's delete, and then waits for it.
// Keeps: each key's sender, and the rows that wait.
// Frees: a key that is deleted.
import type { Row } from "../model/mod.ts";
import type { Change, KeyOf, Packing } from "../rows/mod.ts";
import type { Cell, Space, State } from "../state/mod.ts";

interface Holding {
  readonly sender: number;
  readonly waiting: Map<number, Row> | null;
}

type Packed = number | [sender: number, waiting: [sender: number, row: unknown][]];

export class Handover {
  readonly #holdings: Space<Holding>;

  constructor(
    private readonly keyOf: KeyOf,
    rows: Packing<Row>,
    name: string,
    state: State,
  ) {
    this.#holdings = state.space<Holding>(name, {
      pack: ({ sender, waiting }): Packed =>
        waiting?.size ? [sender, Array.from(waiting, ([other, row]) => [other, rows.pack(row)])] : sender,
      unpack: (stored) => {
        const packed = stored as Packed;
        if (typeof packed === "number") return { sender: packed, waiting: null };
        return { sender: packed[0], waiting: new Map(packed[1].map(([by, row]) => [by, rows.unpack(row)])) };
      },
    });
  }

  /** Gives the changes as one sender would have made them. */
  async run(received: readonly { sender: number; items: readonly Change[] }[]): Promise<Change[]> {
    const keys = received.flatMap(({ items }) =>
      items.map(({ before, after }) => this.keyOf((after ?? before) as Row)),
    );
    const cells = (await this.#holdings.fetch(keys)).values();
    return received.flatMap(({ sender, items }) =>
      items.flatMap((change) => {
        const cell = cells.next().value;
        return (cell ? this.#take(cell, sender, change) : change) ?? [];
      }),
    );
  }

  #take(cell: Cell<Holding>, sender: number, change: Change): Change | null {
    const { value: holding } = cell;
    if (!holding) {
      this.#holdings.set(cell, { sender, waiting: null });
      return change;
    }
    if (holding.sender !== sender) {
      const waiting = holding.waiting ?? new Map<number, Row>();
      if (change.after) waiting.set(sender, change.after);
      else waiting.delete(sender);
      this.#holdings.set(cell, { ...holding, waiting });
      return null;
    }
    if (change.after) return change;
    const [next, ...rest] = holding.waiting ?? [];
    this.#holdings.set(cell, next && { sender: next[0], waiting: new Map(rest) });
    return { before: change.before, after: next?.[1] ?? null };
  }
}
