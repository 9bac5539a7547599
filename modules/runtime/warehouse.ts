import type { Provenance } from "../dedup/mod.ts";
import { distance, type Log } from "../ingestion/mod.ts";
import type { SourceTableSpec } from "../model/mod.ts";
import { QueryError } from "../query/mod.ts";
import type { StateStore } from "../state/mod.ts";
import { BATCH_BYTES_MAX, type Engine, type GenerationParts, startEngine } from "./engine.ts";
import { Generation } from "./generation.ts";
import { Intake } from "./intake.ts";

export interface WarehouseParts extends GenerationParts {
  readonly log: Log;
  /** Checked records that may wait for the runner. One batch by default. */
  readonly backlogBytesMax?: number | undefined;
  readonly patienceMs?: number | undefined;
  /** Others write to this log too, so it may be hours ahead at a start. Answers then come with their lag. */
  readonly logIsShared?: boolean | undefined;
  /** `followers` will be set, and retention must wait for that. */
  readonly expectsFollowers?: boolean | undefined;
  readonly succession?: Succession | undefined;
}

/** What replaces the main generation's storage while it runs. */
export interface Succession {
  /** Resolves once no rebuild is under way, however that ended. */
  readonly ended: Promise<void>;
  /** It needs records that retention could remove. */
  readonly needsLog: boolean;
  /** What becomes of outdated tables, as a sentence without its full stop. */
  readonly outlook: string;
}

/** The generations that read the same log beside the main one: those of the tables routed at run time. */
export interface Followers {
  /** Those that are running. */
  readonly generations: readonly Generation[];
  /** If not, some reader that is not open needs records that retention could remove. */
  readonly allOpen: boolean;
  settled(): Promise<void>;
  /** Whether somebody has said what to do with this source table. */
  cover(table: string): boolean;
  /** Throws `Unavailable` if this is the cube of one that is not running. */
  requireRunning(cube: string): void;
}

/** The main generation, and the way into its log. */
export class Warehouse extends Generation<WarehouseParts> {
  readonly intake: Intake;
  /** Resolves once all that was acknowledged before this start can be queried. */
  readonly ready: Promise<void>;
  followers: Followers | undefined;
  #isReady = false;
  readonly #endAtStart = this.parts.log.knownEnd;
  readonly #startedMs = this.parts.now();

  private constructor(parts: WarehouseParts, engine: Engine) {
    super(parts, engine);
    const { batchBytesMax = BATCH_BYTES_MAX, backlogBytesMax = batchBytesMax, patienceMs = 10_000 } = parts;
    this.intake = new Intake({ ...parts, generation: this, backlogBytesMax, patienceMs });
    this.ready = this.#open();
    this.ready.catch(() => {});
  }

  static async start(parts: WarehouseParts): Promise<Warehouse> {
    return new Warehouse(parts, await startEngine(parts));
  }

  get isReady(): boolean {
    return this.#isReady && this.isRunning;
  }

  /** The tables were built by other logic than the model's. */
  get isOutdated(): boolean {
    return this.parts.isOutdated ?? false;
  }

  override get lagMs(): number {
    if (!this.isOutdated) return super.lagMs;
    return this.lagRecords > 0 ? this.parts.now() - this.#startedMs : 0;
  }

  override get warnings(): readonly string[] {
    if (this.isOutdated)
      return [
        `The tables were built by an earlier model, so new records wait in the log. ${this.parts.succession?.outlook}`,
      ];
    const behind = distance(this.runner.settledAt, this.#endAtStart);
    return behind > 0 ? [`Freshet is still catching up with its log, and has ${behind} records to go`] : [];
  }

  /** This one, and then its followers. */
  get generations(): readonly Generation[] {
    return [this, ...(this.followers?.generations ?? [])];
  }

  /** The model's, and the routed ones. */
  get sourceTables(): readonly SourceTableSpec[] {
    return this.generations.flatMap(({ parts }) => parts.model.sourceTables);
  }

  /** Outdated tables get no further, so the wait is for their rebuild, if there is one. */
  override async settled(): Promise<void> {
    if (this.isOutdated) await this.parts.succession?.ended;
    if (!this.isOutdated) await super.settled();
    await this.followers?.settled();
  }

  /** Throws if the tables are outdated and no rebuild under way mends that. */
  async current(): Promise<void> {
    if (this.isOutdated) await this.parts.succession?.ended;
    if (this.isOutdated) throw new QueryError("outdated", this.warnings.join());
  }

  protected override async settledStores(): Promise<StateStore[]> {
    await this.current();
    return await super.settledStores();
  }

  override async provenanceOf(table: SourceTableSpec, keys: readonly string[]): Promise<Provenance[]> {
    await this.current();
    return super.provenanceOf(table, keys);
  }

  protected override get mayRelease(): boolean {
    if (this.isOutdated || this.parts.succession?.needsLog) return false;
    return this.followers?.allOpen ?? !this.parts.expectsFollowers;
  }

  async #open(): Promise<void> {
    if (!this.isOutdated) await (this.parts.logIsShared ? this.caughtUp() : this.settled());
    this.#isReady = true;
  }
}
