import { distance } from "../ingestion/mod.ts";
import { type Engine, Generation, type GenerationParts, startEngine } from "../runtime/mod.ts";
import { entriesOfTable } from "./table-filter.ts";
import { TableReader } from "./table-reader.ts";

export interface RouteParts extends GenerationParts {
  readonly table: string;
}

/** `log` gives all of the table's source. */
export async function startRoute(given: RouteParts): Promise<RouteGeneration> {
  const { table, log, now } = given;
  if (given.startShared) {
    const parts: RouteParts = { ...given, sift: (entries) => entriesOfTable(entries, table) };
    return new RouteGeneration(parts, await startEngine(parts));
  }
  const parts = { ...given, log: new TableReader(log, table, now) };
  return new OwnRouteGeneration(parts, await startEngine(parts));
}

/** The state and tables of one route. */
export class RouteGeneration<Parts extends RouteParts = RouteParts> extends Generation<Parts> {
  /** Resolves once it has caught up with its log, or after a while if that is long. Never rejects. */
  readonly opened: Promise<void>;
  #isFilling = true;

  constructor(parts: Parts, engine: Engine) {
    super(parts, engine);
    this.opened = this.caughtUp().catch(() => {});
  }

  /** Until it has first been level with the log. */
  get isFilling(): boolean {
    this.#isFilling &&= this.lagRecords > 0;
    return this.#isFilling;
  }

  override get warnings(): readonly string[] {
    const { table } = this.parts;
    const warnings: string[] = [];
    if (this.isFilling) warnings.push(`${table} is still being filled from the log`);
    if (distance({}, this.runner.beginnings) > 0)
      warnings.push(`${table} was routed after retention had shortened the log, so it may lack older rows`);
    return warnings;
  }

  override async settled(): Promise<void> {
    await this.levelled();
    this.#isFilling = false;
  }

  protected levelled(): Promise<void> {
    return super.settled();
  }
}

/** One that this process reads for itself. Only its own table's records can make it lag, or make anyone wait for it. */
class OwnRouteGeneration extends RouteGeneration<RouteParts & { readonly log: TableReader }> {
  override get lagMs(): number {
    return this.parts.log.lagAt(this.runner.settledAt).ms;
  }

  override get lagRecords(): number {
    return this.parts.log.lagAt(this.runner.settledAt).records;
  }

  protected override async levelled(): Promise<void> {
    const { log } = this.parts;
    await log.searched.reached(await log.end());
    await this.settledAt(log.lastGiven);
  }
}
