// Decides, from a seed, the order in which calls to the servers take effect and are answered.

export class World {
  nowMs = 2e12;
  #pending = [];

  constructor(readonly random) {}

  /** The effect comes at one later step and the answer at another. A dead process's call may still take effect. */
  call(process, effect) {
    return new Promise((resolve, reject) => {
      const answer = (run) => this.#pending.push({ process, run, isAnswer: true });
      const run = () => {
        try {
          const result = effect();
          answer(() => resolve(result));
        } catch (error) {
          answer(() => reject(error));
        }
      };
      this.#pending.push({ process, run });
    });
  }

  /** The same, for a call whose answer may be lost, so that it is made again. */
  async persist(process, effect) {
    while (this.random.chance(0.03)) await this.call(process, effect);
    return this.call(process, effect);
  }

  kill(process) {
    process.state = "dead";
    this.#pending = this.#pending.filter((step) => step.process !== process || this.random.chance(0.5));
  }

  /** Takes a few steps at once, and lets all that follows from them happen. */
  async step() {
    this.#pending = this.#pending.filter(({ process, isAnswer }) => process.state !== "dead" || !isAnswer);
    const ready = this.#pending.filter(({ process }) => process.state !== "paused");
    const taken = new Set(this.random.shuffle(ready).slice(0, this.random.between(1, 4)));
    this.#pending = this.#pending.filter((step) => !taken.has(step));
    for (const { run } of taken) run();
    // No timer can fire in between.
    await new Promise((resolve) => globalThis.process.nextTick(resolve));
    return taken.size > 0;
  }
}
