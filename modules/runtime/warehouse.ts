import { distance, type Log } from "../ingestion/mod.ts";
import type { SourceTableSpec } from "../model/mod.ts";
import { BATCH_BYTES_MAX, type Engine, Generation, type GenerationParts, startEngine } from "./generation.ts";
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

  private constructor(parts: WarehouseParts, engine: Engine) {
    super(parts, engine);
    const { batchBytesMax = BATCH_BYTES_MAX, backlogBytesMax = batchBytesMax, patienceMs = 10_000 } = parts;
    this.intake = new Intake({ ...parts, generation: this, backlogBytesMax, patienceMs });
    this.ready = (parts.logIsShared ? this.caughtUp() : this.settled()).then(() => {
      this.#isReady = true;
    });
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
    return false;
  }

  override get warnings(): readonly string[] {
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

  override async settled(): Promise<void> {
    await super.settled();
    await this.followers?.settled();
  }

  protected override get mayRelease(): boolean {
    return this.followers?.allOpen ?? !this.parts.expectsFollowers;
  }
}
