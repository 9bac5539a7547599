import { distance, type Position } from "../ingestion/mod.ts";
import { type Engine, Generation, type GenerationParts, startEngine } from "../runtime/mod.ts";
import type { TableReader } from "./table-reader.ts";

export interface RouteParts extends GenerationParts {
  readonly log: TableReader;
  readonly table: string;
}

/** The state and tables of one route. Only its own table's records can make it lag, or make anyone wait for it. */
export class RouteGeneration extends Generation<RouteParts> {
  /** Resolves once it has caught up with its log, or after a while if that is long. Never rejects. */
  readonly opened: Promise<void>;
  readonly #beginnings: Position;
  #isFilling = true;

  private constructor(parts: RouteParts, engine: Engine) {
    super(parts, engine);
    this.#beginnings = engine.beginnings;
    this.opened = this.caughtUp().catch(() => {});
  }

  static async start(parts: RouteParts): Promise<RouteGeneration> {
    return new RouteGeneration(parts, await startEngine(parts));
  }

  /** Until it has first been level with the log. */
  get isFilling(): boolean {
    this.#isFilling &&= this.lagRecords > 0;
    return this.#isFilling;
  }

  /** Where it first began to read, in the partitions that retention had shortened by then. */
  get beginnings(): Position {
    return { ...this.parts.log.began, ...this.#beginnings };
  }

  override get warnings(): readonly string[] {
    const { table } = this.parts;
    const warnings: string[] = [];
    if (this.isFilling) warnings.push(`${table} is still being filled from the log`);
    if (distance({}, this.beginnings) > 0)
      warnings.push(`${table} was routed after retention had shortened the log, so it may lack older rows`);
    return warnings;
  }

  override get lagMs(): number {
    return this.parts.log.lagAt(this.runner.settledAt).ms;
  }

  override get lagRecords(): number {
    return this.parts.log.lagAt(this.runner.settledAt).records;
  }

  override async settled(): Promise<void> {
    const { log } = this.parts;
    await log.searched.reached(await log.end());
    await this.settledAt(log.lastGiven);
    this.#isFilling = false;
  }
}
