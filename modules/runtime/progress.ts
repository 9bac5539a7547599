import { distance, type Position } from "../ingestion/mod.ts";

interface Waiter {
  readonly target: Position;
  readonly done: PromiseWithResolvers<void>;
}

/** How far through the log something has come, and who waits for it to come further. */
export class Progress {
  #waiters: Waiter[] = [];
  #failure: { readonly error: unknown } | null = null;

  constructor(public position: Position) {}

  get isAwaited(): boolean {
    return this.#waiters.length > 0;
  }

  reached(target: Position): Promise<void> {
    if (distance(this.position, target) === 0) return Promise.resolve();
    if (this.#failure) return Promise.reject(this.#failure.error);
    const done = Promise.withResolvers<void>();
    this.#waiters.push({ target, done });
    return done.promise;
  }

  advance(position: Position): void {
    this.position = position;
    const waiters = Object.groupBy(this.#waiters, ({ target }) =>
      distance(position, target) === 0 ? "reached" : "waiting",
    );
    this.#waiters = waiters.waiting ?? [];
    for (const { done } of waiters.reached ?? []) done.resolve();
  }

  /** It will come no further. */
  fail(error: unknown): void {
    this.#failure ??= { error };
    for (const { done } of this.#waiters.splice(0)) done.reject(error);
  }
}
