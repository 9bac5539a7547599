import { reasonOf, Unavailable } from "../links/mod.ts";
import { republish } from "./republish.ts";
import type { Debt } from "./roster.ts";
import type { Serving } from "./serving.ts";

/** Makes the published topics agree with the tables, whenever the roster says that they may not. */
export class Levelling {
  /** Resolves once none is under way. Never rejects, as what is owed is done at the next start. */
  ended: Promise<void> = Promise.resolve();
  #isRunning = false;
  #failedAt: Debt = false;

  constructor(
    private readonly serving: Serving,
    private readonly signal: AbortSignal,
  ) {}

  /** Does nothing unless it is due. Gives `ended`. */
  begin(): Promise<void> {
    if (this.#isRunning || !this.#isDue) return this.ended;
    this.#isRunning = true;
    this.ended = this.#run()
      .catch((error: unknown) => this.#report(error))
      .finally(() => {
        this.#isRunning = false;
      });
    return this.ended;
  }

  get #isDue(): boolean {
    const { parts, warehouse, loss } = this.serving;
    const { roster, publishing, peers } = parts;
    if (!publishing || warehouse.isOutdated || loss || this.signal.aborted) return false;
    return ![false, this.#failedAt].includes(roster.owesPublishing) && (peers?.leads() ?? true);
  }

  async #run(): Promise<void> {
    const { parts, warehouse } = this.serving;
    const { roster, publishing } = parts;
    while (publishing && this.#isDue) {
      const debt = roster.owesPublishing;
      for (const table of warehouse.parts.model.tables.filter(({ name }) => publishing.tables.has(name)))
        while (!(await republish(table, warehouse, publishing, this.signal)).isLevel);
      await roster.repay(debt);
    }
  }

  #report(error: unknown): void {
    const { roster, peers, warehouse } = this.serving.parts;
    // A group's leader tries again by itself.
    if (this.signal.aborted || (peers && error instanceof Unavailable)) return;
    this.#failedAt = roster.owesPublishing;
    warehouse.links.notices.error(
      `The published topics may differ from the tables until the next start: ${reasonOf(error)}`,
    );
  }
}
