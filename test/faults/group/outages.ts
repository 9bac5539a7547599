/** Knows when a server's fault is under way, and so whether a process had cause to fail. */
export class Outages {
  #begun = 0;
  #current = new Set();

  async during(work) {
    const outage = work();
    this.#begun++;
    this.#current.add(outage);
    return await outage.finally(() => this.#current.delete(outage));
  }

  /** Gives the way to ask whether there has been none from now on. */
  watch() {
    const ended = this.#begun - this.#current.size;
    return () => this.#begun === ended;
  }

  over() {
    return Promise.allSettled(this.#current);
  }
}
