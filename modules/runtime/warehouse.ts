import { setTimeout } from "node:timers/promises";
import type { Log } from "../ingestion/mod.ts";
import { BATCH_BYTES_MAX, type Engine, Generation, type GenerationParts, startEngine } from "./generation.ts";
import { Intake } from "./intake.ts";

export interface WarehouseParts extends GenerationParts {
  readonly log: Log;
  /** Checked records that may wait for the runner. One batch by default. */
  readonly backlogBytesMax?: number | undefined;
  readonly patienceMs?: number | undefined;
  /** Others write to this log too, so it may be hours ahead at a start. Answers then come with their lag. */
  readonly logIsShared?: boolean | undefined;
}

/** How long a start waits to catch up with a shared log. */
const CATCH_UP_MS = 5000;

/** The main generation, and the way into its log. */
export class Warehouse extends Generation<WarehouseParts> {
  readonly intake: Intake;
  /** Resolves once all that was acknowledged before this start can be queried. */
  readonly ready: Promise<void>;
  #isReady = false;

  private constructor(parts: WarehouseParts, engine: Engine) {
    super(parts, engine);
    const { batchBytesMax = BATCH_BYTES_MAX, backlogBytesMax = batchBytesMax, patienceMs = 10_000 } = parts;
    this.intake = new Intake({ ...parts, generation: this, backlogBytesMax, patienceMs });
    const waits = [this.settled()];
    if (parts.logIsShared)
      waits.push(setTimeout(CATCH_UP_MS, null, { ref: false }).then(() => this.recovered()));
    this.ready = Promise.race(waits).then(() => {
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
}
