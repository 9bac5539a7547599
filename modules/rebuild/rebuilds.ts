import pLimit from "p-limit";
import { distance, LogGap } from "../ingestion/mod.ts";
import { reasonOf } from "../links/mod.ts";
import { type Storage, type Succession, Warehouse, type WarehouseParts } from "../runtime/mod.ts";
import { changesBetween, differOnlyInRules } from "./changes.ts";
import { Filling } from "./filling.ts";
import { historyGone, RebuildRefused, recordsLost, type Span, spanLeftIn, spanOf } from "./history.ts";
import { changesSince, type Opened, openFirst, successorIn, type Wanted } from "./opening.ts";
import { outdatedSink } from "./outdated-sink.ts";
import { logicIn } from "./recipe.ts";
import { Retirement } from "./retirement.ts";
import { type Member, Roster, type RosterNote } from "./roster.ts";
import { closeStorage } from "./sites.ts";

/** A log this short is replayed before Freshet answers, so that whoever is trying a model out never sees old rows. */
const RECORDS_AWAITED_MAX = 20_000;

export interface RebuildParts extends Wanted {
  readonly warehouse: Omit<WarehouseParts, keyof Storage>;
  readonly note: RosterNote;
  readonly logId: string;
  /** A rebuild that is needed, or was cut short, begins without being asked for. */
  readonly isAutomatic: boolean;
}

export interface RebuildStatus {
  readonly state: "idle" | "needed" | "running" | "failed";
  /** Since the tables that answer were built. */
  readonly changes: readonly string[];
  readonly records_done: number;
  readonly records_total: number;
  readonly error: string | null;
}

/** Starts a warehouse on the generation that it has, and brings it to the one that is wanted. */
export class Rebuilds implements Succession {
  /** Brings whatever else has tables to the sink that is wanted, before the switch. */
  moveFollowers = async (_signal: AbortSignal): Promise<void> => {};
  ended: Promise<void> = Promise.resolve();
  /** For changes of the roster, and whoever must not see one. */
  readonly #inTurn = pLimit(1);
  readonly #retirement: Retirement;
  #warehouse!: Warehouse;
  #filling: Filling | null = null;
  #isRunning = false;
  #wasAsked = false;
  #failure: string | null = null;
  readonly #closing = new AbortController();

  private constructor(
    private readonly parts: RebuildParts,
    private readonly roster: Roster,
    private serving: Opened,
  ) {
    const { log, links } = parts.warehouse;
    this.#retirement = new Retirement({
      roster,
      log,
      sites: parts.sites,
      notices: links.notices,
      inTurn: this.#inTurn,
    });
  }

  /** Once it resolves, the warehouse closes the log. `begin` must follow. */
  static async open(parts: RebuildParts): Promise<Rebuilds> {
    const roster = await Roster.open(parts.note, parts.logId);
    const first = await openFirst(roster, parts, parts.warehouse.log);
    const rebuilds = new Rebuilds(parts, roster, first);
    const given = { ...parts.warehouse, ...rebuilds.#dressed(first), succession: rebuilds };
    rebuilds.#warehouse = await Warehouse.start(given).catch(async (error: unknown) => {
      await closeStorage(first.storage);
      throw error;
    });
    return rebuilds;
  }

  get warehouse(): Warehouse {
    return this.#warehouse;
  }

  /** The generation that answers. */
  get member(): Member {
    return this.serving.member;
  }

  /** Those that hold rows which the log could not give again. */
  irreplaceable(): Promise<Member[]> {
    return this.#retirement.outlivingLog();
  }

  get needsLog(): boolean {
    return this.#isRunning || this.roster.filling !== null || this.#inTurn.activeCount > 0;
  }

  get outlook(): string {
    if (this.#isRunning) return "They are being rebuilt: `freshet rebuild` shows how far that is";
    return this.#failure ?? "Run `freshet rebuild`";
  }

  get status(): RebuildStatus {
    const changes = changesSince(this.member, this.parts);
    const { done = 0, total = 0 } = this.#filling?.progress ?? {};
    const isNeeded = changes.length > 0 || this.roster.filling !== null;
    const state = this.#isRunning ? "running" : this.#failure ? "failed" : isNeeded ? "needed" : "idle";
    return { state, changes, records_done: done, records_total: total, error: this.#failure };
  }

  /** Says what has changed, and sets about it. */
  async begin(): Promise<void> {
    const { roster, parts, member } = this;
    const { log, links } = parts.warehouse;
    if (roster.serving?.name !== member.name)
      await roster.serve(member, { beginnings: {}, end: log.knownEnd });
    else if (roster.filling && changesSince(roster.filling, parts).length > 0) await roster.fill(null);
    const { state, changes } = this.status;
    if (state === "needed" && parts.isAutomatic) this.#start(false);
    if (changes.length > 0)
      links.notices.warn(`The stored tables no longer fit. ${changes.join(". ")}. ${this.outlook}`);
    this.#retirement.sweep();
    if (distance({}, log.knownEnd) <= RECORDS_AWAITED_MAX) await this.ended;
  }

  /** For a caller who has read the model and the settings for itself. */
  requireWanted({ fingerprint, sink }: { fingerprint?: string; sink?: string }): void {
    const { recipe, sites } = this.parts;
    const other =
      sink && sink !== sites.sink
        ? "FRESHET_SINK"
        : fingerprint && fingerprint !== logicIn(recipe) && "model";
    if (other)
      throw new RebuildRefused(
        `The server was started with another ${other}: restart it with this one, and its old tables answer while it rebuilds`,
      );
  }

  /** Rebuilds whether or not that is needed, or joins the rebuild under way. */
  ask(isPartial: boolean): void {
    if (!this.#isRunning) this.#start(isPartial);
    this.#wasAsked = true;
  }

  /** Takes the stored rows for the present model's, on the operator's word that its rules give the same. */
  async keepRows(): Promise<void> {
    const { recipe } = this.parts;
    await this.#inTurn(async () => {
      if (!this.warehouse.isOutdated) return;
      if (this.#isRunning)
        throw new RebuildRefused("A rebuild is under way, and will make the tables current");
      if (!differOnlyInRules(this.member.recipe, recipe))
        throw new RebuildRefused(
          `The rows cannot be kept, as more than rules has changed. ${this.status.changes.join(". ")}`,
        );
      await this.#switch(async () => ({ ...this.serving, member: { ...this.member, recipe } }), {});
      this.#failure = null;
    });
    await this.#retirement.sweep();
  }

  /** Meanwhile no generation is replaced or freed, and retention removes nothing. */
  steadily<T>(work: () => Promise<T>): Promise<T> {
    return this.#inTurn(work);
  }

  /** A rebuild under way goes on at the next start. */
  async close(): Promise<void> {
    this.#closing.abort();
    await this.#filling?.close().catch(() => {});
    await this.ended;
    await this.#retirement.close();
  }

  #start(isPartial: boolean): void {
    const { notices } = this.parts.warehouse.links;
    [this.#isRunning, this.#wasAsked, this.#failure] = [true, false, null];
    this.ended = this.#rebuild(isPartial)
      .then(() => notices.info(`The tables have been rebuilt, as the generation ${this.member.name}`))
      .catch(async (error: unknown) => {
        if (this.#closing.signal.aborted || !this.warehouse.isRunning) return;
        const again = `The rebuild has failed, and \`freshet rebuild\` tries again: ${reasonOf(error)}`;
        this.#failure = error instanceof RebuildRefused ? error.message : again;
        notices.error(this.#failure);
        await this.#inTurn(() => this.roster.fill(null)).catch(() => {});
        await this.#retirement.sweep();
      })
      .finally(() => {
        [this.#isRunning, this.#filling] = [false, null];
      });
  }

  async #rebuild(isPartial: boolean): Promise<void> {
    const { roster, warehouse, parts } = this;
    const { sites } = parts;
    const { signal } = this.#closing;
    const member = successorIn(roster, parts, isPartial);
    const old = this.serving;
    const built = (await spanOf(old.storage.sink)) ?? { beginnings: {}, end: {} };
    /** Opens it, and gives where it begins or would begin. */
    const open = async (): Promise<Opened & Span> => {
      const storage = await sites.open(member);
      try {
        const [left, own] = [await spanLeftIn(warehouse.parts.log), await spanOf(storage.sink)];
        const span = { beginnings: (own ?? left).beginnings, end: { ...own?.end, ...left.end } };
        const lost = member.isPartial ? 0 : recordsLost(built, span);
        if (lost > 0)
          throw historyGone(`The log no longer has ${lost} of the records that the tables were built from`);
        return { member, storage, ...span };
      } catch (error) {
        await closeStorage(storage);
        throw error;
      }
    };

    await this.#inTurn(() => roster.fill(member));
    const { storage, beginnings } = await open();
    const filling = await Filling.start(warehouse, storage, beginnings).catch((error: unknown) => {
      throw error instanceof LogGap ? historyGone(error.message) : error;
    });
    this.#filling = filling;
    try {
      signal.throwIfAborted();
      await filling.drawLevel();
      if (old.member.sink !== sites.sink) await this.moveFollowers(signal);
      await this.#inTurn(async () => {
        await filling.drawLevel();
        // The old tables have stopped by then, so these end up with all that anyone has seen.
        await this.#switch(
          () =>
            filling
              .level()
              .then(() => filling.close())
              .then(open),
          built.beginnings,
        );
        this.#retirement.drain(old.member, old.storage);
        // If this fails, the next rebuild frees them.
        await this.#retirement.judge(this.#wasAsked ? null : old.member).catch(() => {});
      });
    } finally {
      await filling.close().catch(() => {});
    }
  }

  /** `beginnings` are those of the generation that is replaced. */
  async #switch(open: () => Promise<Opened>, beginnings: Span["beginnings"]): Promise<void> {
    const old = this.serving;
    let next = old;
    try {
      await this.warehouse.restartWith(async () => {
        next = await open();
        await this.roster.serve(next.member, { beginnings, end: this.warehouse.runner.taken.position });
        return this.#dressed(next);
      });
      this.serving = next;
    } catch (error) {
      if (next.storage !== old.storage) await closeStorage(next.storage);
      throw error;
    }
  }

  /** As the warehouse is to use it. */
  #dressed({ member, storage: { store, sink } }: Opened): Storage {
    const isOutdated = changesBetween(member.recipe, this.parts.recipe).length > 0;
    const shown = isOutdated
      ? outdatedSink(sink, member.recipe, () => this.outlook)
      : this.parts.sites.wrap(sink);
    return { store, sink: shown, isOutdated };
  }
}
