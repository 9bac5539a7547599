import { unlessAborted } from "../links/mod.ts";
import { Filling } from "./filling.ts";
import { historyGone, recordsLost, type Span, spanLeftIn, spanOf } from "./history.ts";
import { type Opened, successorIn } from "./opening.ts";
import type { Member } from "./roster.ts";
import type { Serving } from "./serving.ts";
import { closeStorage } from "./sites.ts";

export interface RebuildOptions {
  readonly isPartial: boolean;
  /** Set if another process has begun it, or has switched to it already. */
  readonly joined: Member | null;
  /** Brings whatever else has tables to the sink that is wanted. */
  readonly moveFollowers: (signal: AbortSignal) => Promise<void>;
  readonly signal: AbortSignal;
}

/**
 * Fills a generation and switches to it. Cut short at any point, it leaves the old one answering, and can be resumed.
 * In a group every process runs one, for its own shards, and the first to be ready lists the switch.
 */
export class Rebuild {
  /** Otherwise the generation that it replaces stays, for a way back. */
  wasAskedFor = false;
  member: Member | null;
  filling: Filling | null = null;
  readonly #overtaken = new AbortController();
  readonly #signal: AbortSignal;

  constructor(
    private readonly serving: Serving,
    private readonly options: RebuildOptions,
  ) {
    this.member = options.joined;
    this.#signal = AbortSignal.any([options.signal, this.#overtaken.signal]);
  }

  async run(): Promise<void> {
    const { serving } = this;
    const { parts, warehouse, opened: old, inTurn, retirement } = serving;
    const { roster } = parts;
    const { isPartial, joined } = this.options;
    const choose = (): Member => ({ ...successorIn(roster, parts, isPartial), mends: serving.loss });
    const member = joined ?? (await inTurn(() => roster.fill(old.member, choose)));
    this.member = member;
    if (member.name === roster.serving?.name) await inTurn(() => this.#catchUp(member));
    else await this.#fill(member);
    const { storage } = serving.opened;
    // It settles only once the other processes have switched too.
    if (parts.peers) await this.#unlessLost(storage, warehouse.settled());
    if (joined && !this.wasAskedFor) return;
    const isSpare = this.wasAskedFor || old.storage.lost?.signal.aborted;
    // If this fails, the next rebuild frees them.
    await inTurn(() => retirement.judge(isSpare ? null : old.member)).catch(() => {});
  }

  /** Ends it if the other processes have given up its generation, or left that behind. */
  heedRoster(): void {
    if (this.member && !this.serving.parts.roster.isInUse(this.member)) this.#overtaken.abort();
  }

  async #fill(member: Member): Promise<void> {
    const { serving } = this;
    const { warehouse, opened: old, inTurn, retirement } = serving;
    const span = await spanOf(old.storage.sink);
    const built = span ?? { beginnings: {}, end: serving.loss ? await warehouse.parts.log.end() : {} };
    const { storage, beginnings } = await this.#open(member, built);
    const filling = await Filling.start(warehouse, storage, beginnings);
    this.filling = filling;
    try {
      await this.#unlessLost(storage, filling.drawLevel());
      if (old.member.sink !== member.sink) await this.options.moveFollowers(this.#signal);
      await inTurn(async () => {
        await this.#unlessLost(storage, filling.drawLevel());
        await serving.switchTo(async () => {
          // The old tables have stopped, so these end up with all that anyone has seen.
          await this.#unlessLost(storage, filling.level());
          await filling.close();
          return this.#open(member, built);
        }, built.beginnings);
        retirement.drain(old.member, old.storage);
      });
    } finally {
      await filling.close().catch(() => {});
    }
  }

  /** Follows a switch that was made without this process. After `--keep-rows` only the recipe is another. */
  async #catchUp(member: Member): Promise<void> {
    const { parts, opened: old, retirement } = this.serving;
    const isOther = member.name !== old.member.name;
    const open = async (): Promise<Opened> => ({
      member,
      storage: isOther ? await parts.sites.open(member) : old.storage,
    });
    await this.serving.switchTo(open, {});
    if (isOther) retirement.drain(old.member, old.storage);
  }

  #unlessLost({ lost }: Opened["storage"], wait: Promise<void>): Promise<void> {
    return unlessAborted(wait, lost ? AbortSignal.any([this.#signal, lost.signal]) : this.#signal);
  }

  /** Throws unless it has, or will have, all that the old tables were built from. */
  async #open(member: Member, built: Span): Promise<Opened & Span> {
    const storage = await this.serving.parts.sites.open(member);
    try {
      const [left, own] = [await spanLeftIn(this.serving.warehouse.parts.log), await spanOf(storage.sink)];
      const span = { beginnings: (own ?? left).beginnings, end: { ...own?.end, ...left.end } };
      const lost = member.isPartial ? 0 : recordsLost(built, span);
      if (lost > 0)
        throw historyGone(
          `The log no longer has ${lost} of the records that the tables were built from`,
          Boolean(this.serving.loss),
        );
      return { member, storage, ...span };
    } catch (error) {
      await closeStorage(storage);
      throw error;
    }
  }
}
