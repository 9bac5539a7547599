import { distance, LogGap } from "../ingestion/mod.ts";
import { reasonOf } from "../links/mod.ts";
import type { Succession, Warehouse } from "../runtime/mod.ts";
import { differOnlyInRules } from "./changes.ts";
import { historyGone, RebuildRefused } from "./history.ts";
import { changesSince } from "./opening.ts";
import { Rebuild } from "./rebuild.ts";
import { logicIn } from "./recipe.ts";
import type { Member } from "./roster.ts";
import { Serving, type ServingParts } from "./serving.ts";

/** A log this short is replayed before Freshet answers, so that whoever is trying a model out never sees old rows. */
const RECORDS_AWAITED_MAX = 20_000;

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
  #running: Rebuild | null = null;
  #failure: string | null = null;

  private constructor(private readonly parts: ServingParts) {}

  /** `begin` must follow. */
  static async open(parts: ServingParts): Promise<Rebuilds> {
    const rebuilds = new Rebuilds(parts);
    rebuilds.#serving = await Serving.start(parts, rebuilds);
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
    const changes = changesSince(this.member, this.parts);
    const { done = 0, total = 0 } = this.#running?.filling?.progress ?? {};
    const isNeeded = changes.length > 0 || this.parts.roster.filling !== null;
    const state = this.#running ? "running" : this.#failure ? "failed" : isNeeded ? "needed" : "idle";
    return { state, changes, records_done: done, records_total: total, error: this.#failure };
  }

  /** Says what has changed. If it is automatic, a rebuild that is needed or was cut short then begins. */
  async begin(isAutomatic: boolean): Promise<void> {
    const { parts, warehouse } = this;
    const { roster } = parts;
    if (roster.filling && changesSince(roster.filling, parts).length > 0) await roster.fill(null);
    this.#serving.retirement.sweep();
    const { state, changes } = this.status;
    if (state === "needed" && isAutomatic) this.#start(false);
    else if (roster.owesPublishing)
      warehouse.settled().then(
        () => this.#levelTopics(),
        () => {},
      );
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
    (this.#running ?? this.#start(isPartial)).wasAskedFor = true;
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
    await this.#levelTopics();
  }

  /** Meanwhile no generation is replaced or freed, and retention removes nothing. It is given those that outlive the log. */
  steadily<T>(work: (irreplaceable: readonly Member[]) => Promise<T>): Promise<T> {
    return this.#serving.inTurn(() => this.#serving.retirement.outlivingLog().then(work));
  }

  /** A rebuild under way goes on at the next start. */
  async close(): Promise<void> {
    this.#closing.abort();
    await this.#running?.filling?.close().catch(() => {});
    await this.ended;
    await this.#serving.retirement.close();
  }

  #start(isPartial: boolean): Rebuild {
    const { inTurn, retirement, warehouse } = this.#serving;
    const { notices } = warehouse.parts.links;
    const { signal } = this.#closing;
    const rebuild = new Rebuild(this.#serving, { isPartial, moveFollowers: this.moveFollowers, signal });
    [this.#running, this.#failure] = [rebuild, null];
    this.ended = rebuild
      .run()
      .then(() => this.#levelTopics())
      .then(() => notices.info(`The tables have been rebuilt, as the generation ${this.member.name}`))
      .catch(async (error: unknown) => {
        if (signal.aborted || !warehouse.isRunning) return;
        const again = `The rebuild has failed, and \`freshet rebuild\` tries again: ${reasonOf(error)}`;
        const cause = error instanceof LogGap ? historyGone(error.message) : error;
        this.#failure = cause instanceof RebuildRefused ? cause.message : again;
        notices.error(this.#failure);
        await inTurn(() => this.parts.roster.fill(null)).catch(() => {});
        await retirement.sweep();
      })
      .finally(() => {
        this.#running = null;
      });
    return rebuild;
  }

  /** Never rejects, as what is owed is done at the next start. */
  async #levelTopics(): Promise<void> {
    const { signal } = this.#closing;
    if (signal.aborted) return;
    await this.#serving.levelTopics(signal).catch((error: unknown) => {
      const message = `The published topics may differ from the tables until the next start: ${reasonOf(error)}`;
      if (!signal.aborted) this.parts.warehouse.links.notices.error(message);
    });
  }
}
