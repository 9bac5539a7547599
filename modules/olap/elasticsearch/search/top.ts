import type { Row } from "../../../model/mod.ts";
import type { Plan } from "../../../query/mod.ts";
import { rowOrder } from "../../../query/mod.ts";
import type { RowOrder } from "../../../rows/mod.ts";
import { ROWS_HELD_MAX, tooLarge, VALUES_HELD_MAX } from "./limits.ts";

const SPARE_ROWS_MIN = 10_000;

/** Of rows that come in any order, keeps those that a plan's order, offset and limit may pick. */
export class Top {
  readonly #rows: Row[] = [];
  readonly #order: RowOrder;
  readonly #wanted: number;
  readonly #heldMax: number;
  /** Once there are enough rows, the last that is wanted. */
  #bar: Row | undefined;

  constructor(private readonly plan: Plan) {
    this.#order = rowOrder(plan);
    this.#wanted = plan.offset + (plan.limit ?? Infinity);
    const width = plan.fields.length + plan.totals.length;
    this.#heldMax = Math.min(ROWS_HELD_MAX, Math.floor(VALUES_HELD_MAX / width));
  }

  get isFull(): boolean {
    return this.#rows.length >= this.#wanted;
  }

  add(row: Row): void {
    if (this.#bar && this.#order(row, this.#bar) >= 0) return;
    const held = this.#rows.push(row);
    if (Math.min(held, this.#wanted) > this.#heldMax) tooLarge(`more than ${this.#heldMax} rows`);
    if (held < this.#wanted * 1.5 + SPARE_ROWS_MIN) return;
    this.#rows.sort(this.#order).length = this.#wanted;
    this.#bar = this.#rows.at(-1);
  }

  rows(): Row[] {
    return this.#rows.sort(this.#order).slice(this.plan.offset, this.#wanted);
  }
}
