import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { distance, LogGap } from "../ingestion/mod.ts";
import { Lost, reasonOf, unlessAborted } from "../links/mod.ts";
import type { Succession, Warehouse } from "../runtime/mod.ts";
import { differOnlyInRules } from "./changes.ts";
import { historyGone, RebuildRefused } from "./history.ts";
import { Levelling } from "./levelling.ts";
import { changesSince } from "./opening.ts";
import { Rebuild, type RebuildOptions } from "./rebuild.ts";
import { logicIn } from "./recipe.ts";
import type { Member } from "./roster.ts";
import { Serving, type ServingParts } from "./serving.ts";

/** A log this short is replayed before Freshet answers, so that whoever is trying a model out never sees old rows. */
const RECORDS_AWAITED_MAX = 20_000;
/** How often a process of a group reads the roster: as a rule, and after a failure. */
const FOLLOW_MS = { usual: 500, failed: 2000 };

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
  moveFollowers = async (_signal: AbortSignal): Promise<void> => {};
  ended: Promise<void> = Promise.resolve();
  readonly #closing = new AbortController();
  #serving!: Serving;
  #levelling!: Levelling;
  #following: Promise<void> | undefined;
  /** The lost generation whose rebuild has been tried. */
  #mended: string | null = null;
  #running: Rebuild | null = null;
  #failure: string | null = null;

  private constructor(private readonly parts: ServingParts) {}

  /** `begin` must follow. */
  static async open(parts: ServingParts): Promise<Rebuilds> {
    const rebuilds = new Rebuilds(parts);
    rebuilds.#serving = await Serving.start(parts, rebuilds);
    rebuilds.#levelling = new Levelling(rebuilds.#serving, rebuilds.#closing.signal);
    return rebuilds;
  }

  get warehouse(): Warehouse {
    return this.#serving.warehouse;
  }

  /** The generation that answers. */
  get member(): Member {
    return this.#serving.opened.member;
  }

  get needsLog(): boolean {
    const isBusy = !this.#serving || this.#serving.inTurn.activeCount > 0;
    return isBusy || this.#running !== null || this.parts.roster.filling !== null;
  }

  get outlook(): string {
    if (this.#running) return "They are being rebuilt: `freshet rebuild` shows how far that is";
    return this.#failure ?? "Run `freshet rebuild`";
  }

  get status(): RebuildStatus {
    const { loss } = this.#serving;
    const changes = [...changesSince(this.member, this.parts), ...(loss ? [loss] : [])];
    const { done = 0, total = 0 } = this.#running?.filling?.progress ?? {};
    const isNeeded = changes.length > 0 || this.parts.roster.filling !== null;
    const state = this.#running ? "running" : this.#failure ? "failed" : isNeeded ? "needed" : "idle";
    return { state, changes, records_done: done, records_total: total, error: this.#failure };
  }

  /** Says what has changed. If it is automatic, a rebuild that is needed or was cut short then begins. */
  async begin(isAutomatic: boolean): Promise<void> {
    const { parts, warehouse } = this;
    const { roster } = parts;
    if (roster.filling && changesSince(roster.filling, parts).length > 0)
      await roster.giveUp(roster.filling, null);
    this.#serving.retirement.sweep();
    const changes = changesSince(this.member, parts);
    if (this.status.state === "needed" && isAutomatic) this.#start();
    if (parts.peers) this.#following = this.#keepFollowing();
    else if (!this.#running) this.#levelling.begin();
    if (changes.length > 0)
      warehouse.parts.links.notices.warn(
        `Since the tables were built: ${changes.join(". ")}. ${this.outlook}`,
      );
    if (distance({}, warehouse.parts.log.knownEnd) <= RECORDS_AWAITED_MAX) await this.ended;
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
    (this.#running ?? this.#start({ isPartial })).wasAskedFor = true;
  }

  /** Takes the stored rows for the present model's, on the operator's word that its rules give the same. */
  async keepRows(): Promise<void> {
    const { recipe } = this.parts;
    const serving = this.#serving;
    await serving.inTurn(async () => {
      if (!this.warehouse.isOutdated) return;
      if (this.#running) throw new RebuildRefused("A rebuild is under way, and will make the tables current");
      if (!differOnlyInRules(this.member.recipe, recipe))
        throw new RebuildRefused(
          `The rows cannot be kept, as more than rules has changed: ${this.status.changes.join(". ")}`,
        );
      await serving.switchTo(async () => ({ ...serving.opened, member: { ...this.member, recipe } }), {});
      this.#failure = null;
    });
    await serving.retirement.sweep();
    await this.#levelling.begin();
  }

  /** Meanwhile no generation is replaced or freed, and retention removes nothing. It is given those that outlive the log. */
  steadily<T>(work: (irreplaceable: readonly Member[]) => Promise<T>): Promise<T> {
    return this.#serving.inTurn(() => this.#serving.retirement.outlivingLog().then(work));
  }

  /** A rebuild under way goes on at the next start. */
  async close(): Promise<void> {
    this.#closing.abort();
    await this.#running?.filling?.close().catch(() => {});
    await Promise.all([this.ended, this.#following, this.#levelling.ended]);
    await this.#serving.retirement.close();
  }

  async #keepFollowing(): Promise<void> {
    const { signal } = this.#closing;
    while (!signal.aborted && this.warehouse.isRunning) {
      this.#follow();
      await setTimeout(FOLLOW_MS[this.#failure ? "failed" : "usual"], null, { signal })
        .then(() => unlessAborted(this.parts.roster.refresh(), signal))
        .catch(() => {});
    }
  }

  /** Does what the roster now asks of a process in a group. */
  #follow(): void {
    const { serving, filling } = this.parts.roster;
    const { opened, retirement, inTurn } = this.#serving;
    const isBehind =
      serving?.name !== this.member.name || !isDeepStrictEqual(serving.recipe, this.member.recipe);
    if (!isBehind && filling?.mends) opened.storage.lost?.abort(new Lost(filling.mends));
    const { loss } = this.#serving;
    const joined = isBehind ? serving : filling;
    if (this.#running) this.#running.heedRoster();
    else if (inTurn.activeCount > 0) return;
    else if (joined && (isBehind || changesSince(joined, this.parts).length === 0)) this.#start({ joined });
    else if (loss && this.#mended !== this.member.name) this.#start();
    else this.#levelling.begin();
    if (!this.#running) retirement.sweep();
  }

  #start({ isPartial = false, joined = null }: Partial<RebuildOptions> = {}): Rebuild {
    const { warehouse, loss } = this.#serving;
    const { notices } = warehouse.parts.links;
    const { moveFollowers } = this;
    const rebuild = new Rebuild(this.#serving, {
      isPartial,
      joined,
      moveFollowers,
      signal: this.#closing.signal,
    });
    [this.#running, this.#failure] = [rebuild, null];
    if (loss && joined?.name !== this.parts.roster.serving?.name) {
      this.#mended = this.member.name;
      notices.error(`${loss}. The tables cannot be queried until they have been rebuilt from the log`);
    }
    this.ended = rebuild
      .run()
      .then(() => this.#levelling.begin())
      .then(() => notices.info(`The tables have been rebuilt, as the generation ${this.member.name}`))
      .catch((error: unknown) => this.#giveUp(rebuild, error))
      .finally(() => {
        this.#running = null;
      });
    return rebuild;
  }

  async #giveUp({ member }: Rebuild, error: unknown): Promise<void> {
    const { inTurn, retirement, warehouse } = this.#serving;
    const { roster } = this.parts;
    if (this.#closing.signal.aborted || !warehouse.isRunning) return;
    const again = `The rebuild has failed, and \`freshet rebuild\` tries again: ${reasonOf(error)}`;
    const cause = error instanceof LogGap ? historyGone(error.message) : error;
    const own = cause instanceof RebuildRefused ? cause.message : again;
    const failure = member && !roster.isInUse(member) ? roster.failure : own;
    this.#failure = failure;
    if (failure) warehouse.parts.links.notices.error(failure);
    await inTurn(async () => {
      if (member) await roster.giveUp(member, failure);
      // An earlier generation that cannot catch up would be chosen again.
      if (error instanceof Lost) await retirement.judge(null);
    }).catch(() => {});
    await retirement.sweep();
  }
}
