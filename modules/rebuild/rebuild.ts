import { Filling } from "./filling.ts";
import { historyGone, recordsLost, type Span, spanLeftIn, spanOf } from "./history.ts";
import { type Opened, successorIn } from "./opening.ts";
import type { Member } from "./roster.ts";
import type { Serving } from "./serving.ts";
import { closeStorage } from "./sites.ts";

export interface RebuildOptions {
  readonly isPartial: boolean;
  /** Brings whatever else has tables to the sink that is wanted. */
  readonly moveFollowers: (signal: AbortSignal) => Promise<void>;
  readonly signal: AbortSignal;
}

/** Fills a generation and switches to it. Cut short at any point, it leaves the old one answering, and can be resumed. */
export class Rebuild {
  /** Otherwise the generation that it replaces stays, for a way back. */
  wasAskedFor = false;
  filling: Filling | null = null;

  constructor(
    private readonly serving: Serving,
    private readonly options: RebuildOptions,
  ) {}

  async run(): Promise<void> {
    const { serving } = this;
    const { warehouse, parts, opened: old, inTurn, retirement } = serving;
    const { isPartial, moveFollowers, signal } = this.options;
    const member = successorIn(parts.roster, parts, isPartial);
    const built = (await spanOf(old.storage.sink)) ?? { beginnings: {}, end: {} };
    await inTurn(() => parts.roster.fill(member));
    const { storage, beginnings } = await this.#open(member, built);
    const filling = await Filling.start(warehouse, storage, beginnings);
    this.filling = filling;
    try {
      signal.throwIfAborted();
      await filling.drawLevel();
      if (old.member.sink !== member.sink) await moveFollowers(signal);
      await inTurn(async () => {
        await filling.drawLevel();
        await serving.switchTo(async () => {
          // The old tables have stopped, so these end up with all that anyone has seen.
          await filling.level();
          await filling.close();
          return this.#open(member, built);
        }, built.beginnings);
        retirement.drain(old.member, old.storage);
        // If this fails, the next rebuild frees them.
        await retirement.judge(this.wasAskedFor ? null : old.member).catch(() => {});
      });
    } finally {
      await filling.close().catch(() => {});
    }
  }

  /** Throws unless it has, or will have, all that the old tables were built from. */
  async #open(member: Member, built: Span): Promise<Opened & Span> {
    const storage = await this.serving.parts.sites.open(member);
    try {
      const [left, own] = [await spanLeftIn(this.serving.warehouse.parts.log), await spanOf(storage.sink)];
      const span = { beginnings: (own ?? left).beginnings, end: { ...own?.end, ...left.end } };
      const lost = member.isPartial ? 0 : recordsLost(built, span);
      if (lost > 0)
        throw historyGone(`The log no longer has ${lost} of the records that the tables were built from`);
      return { member, storage, ...span };
    } catch (error) {
      await closeStorage(storage);
      throw error;
    }
  }
}
