export interface Appointment<T> {
  readonly atMs: number;
  readonly arrival: number;
  readonly item: T;
}

/** A binary heap that gives items back by time, and in order of arrival within a millisecond. */
export class Agenda<T> {
  readonly #heap: Appointment<T>[] = [];
  #arrivals = 0;

  add(atMs: number, item: T): void {
    const added: Appointment<T> = { atMs, arrival: this.#arrivals++, item };
    let hole = this.#heap.length;
    while (hole > 0) {
      const above = (hole - 1) >> 1;
      const parent = this.#heap[above];
      if (!parent || precedes(parent, added)) break;
      this.#heap[hole] = parent;
      hole = above;
    }
    this.#heap[hole] = added;
  }

  /** Removes the earliest appointment, unless it is after `untilMs`. */
  take(untilMs: number = Infinity): Appointment<T> | undefined {
    const first = this.#heap[0];
    if (!first || first.atMs > untilMs) return undefined;
    const last = this.#heap.pop();
    if (!last || last === first) return first;
    let hole = 0;
    while (true) {
      const left = 2 * hole + 1;
      const below = precedes(this.#heap[left + 1], this.#heap[left]) ? left + 1 : left;
      const child = this.#heap[below];
      if (!child || precedes(last, child)) break;
      this.#heap[hole] = child;
      hole = below;
    }
    this.#heap[hole] = last;
    return first;
  }
}

function precedes<T>(a: Appointment<T> | undefined, b: Appointment<T> | undefined): boolean {
  return a !== undefined && b !== undefined && (a.atMs - b.atMs || a.arrival - b.arrival) < 0;
}
