/** Wakes one loop. A ring while the loop is busy is not lost. */
export class Bell {
  #rung = false;
  #wake = (): void => {};

  constructor(private readonly signal: AbortSignal) {
    signal.addEventListener("abort", () => this.ring());
  }

  ring(): void {
    this.#rung = true;
    this.#wake();
  }

  /** Throws once the signal has aborted. */
  async heard(atMostMs: number): Promise<void> {
    if (!this.#rung && !this.signal.aborted) {
      const { promise, resolve } = Promise.withResolvers<void>();
      const timer = setTimeout(resolve, atMostMs);
      this.#wake = resolve;
      await promise;
      clearTimeout(timer);
    }
    this.#rung = false;
    this.signal.throwIfAborted();
  }
}
