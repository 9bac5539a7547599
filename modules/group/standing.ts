// What a shard tells its group of itself, and what all of them add up to.
import { furthest, type Position } from "../ingestion/mod.ts";
import type { Finding, Tally } from "../layering/mod.ts";
import { fullNameOf, type Model } from "../model/mod.ts";
import type { Engine, Written } from "../runtime/mod.ts";
import type { Shard } from "./shard.ts";

const TALLIES: readonly Tally[] = ["received", "skipped", "unknown_tables", "other_databases"];

type Figures = Readonly<Record<string, number>>;

/** A position is true for good, whoever tells it and however late. */
export interface Marks {
  readonly beginnings: Position;
  readonly passed: Position;
  /** Past the parcels that were made of all before `passed`. */
  readonly parcelsEnd: Position;
  readonly settled: Position;
  readonly saved: Position;
}

export interface Standing extends Marks {
  readonly epoch: number;
  readonly isHidden: boolean;
  readonly batches: number;
  /** Its last batch that the sink has rows of. */
  readonly stored: number;
  readonly behindSinceMs: number | null;
  readonly pendingRepairs: number;
  readonly isExpiring: boolean;
  readonly counts: Readonly<Record<Tally, Figures>>;
  readonly watermarks: Figures;
  readonly written: Readonly<Record<string, Written | undefined>>;
  readonly waitingRows: Figures;
  readonly horizons: Figures;
  readonly databases: Readonly<Record<string, string>>;
  readonly drift: Readonly<Record<string, readonly Finding[]>>;
}

export const marksOf = ({ engine, dispatch }: Shard): Marks => ({
  beginnings: engine.runner.beginnings,
  passed: dispatch.passed,
  parcelsEnd: dispatch.parcelsEnd,
  settled: engine.runner.settledAt,
  saved: engine.checkpoints.saved,
});

export function standingOf(shard: Shard, model: Model, nowMs: number): Standing {
  const { runner, pipeline, expiry } = shard.engine;
  const { statistics } = pipeline;
  const drifted = [...pipeline.drift].filter(([, { findings }]) => findings.length > 0);
  return {
    ...marksOf(shard),
    epoch: shard.epoch,
    isHidden: shard.isHidden,
    batches: runner.batches,
    stored: shard.dispatch.completion.stored,
    behindSinceMs: runner.lagMs > 0 ? nowMs - runner.lagMs : null,
    pendingRepairs: pipeline.repairs.pending,
    isExpiring: !expiry.isDone,
    counts: Object.fromEntries(
      TALLIES.map((tally) => [tally, statistics.counts(tally)]),
    ) as Standing["counts"],
    watermarks: statistics.watermarks,
    written: Object.fromEntries(model.tables.map(({ name }) => [name, statistics.writtenTo(name)])),
    waitingRows: pipeline.waitingRows,
    horizons: Object.fromEntries(pipeline.horizons.enforced),
    databases: pipeline.routes.chosen,
    drift: Object.fromEntries(drifted.map(([table, { findings }]) => [fullNameOf(table), findings])),
  };
}

export const total = (figures: Iterable<number>): number =>
  [...figures].reduce((sum, figure) => sum + figure, 0);

function sums(all: readonly Figures[]): Record<string, number> {
  const byName = new Map<string, number>();
  for (const figures of all)
    for (const [name, figure] of Object.entries(figures)) byName.set(name, (byName.get(name) ?? 0) + figure);
  return Object.fromEntries(byName);
}

/** The figures of a pipeline, for the whole group. */
export class Totals implements Omit<Engine["pipeline"], "routes" | "decoder" | "horizons"> {
  readonly statistics = this;

  constructor(
    private readonly standings: ReadonlyMap<number, Standing>,
    private readonly model: Model,
  ) {}

  get watermarks(): Figures {
    return furthest(...this.#each("watermarks"));
  }

  get waitingRows(): Record<string, number> {
    return sums(this.#each("waitingRows"));
  }

  get repairs(): { pending: number } {
    return { pending: total(this.#each("pendingRepairs")) };
  }

  /** Each shard that reads a table finds the same drift, and the first of them counts. */
  get drift(): Engine["pipeline"]["drift"] {
    const tables = this.model.sourceTables.map((table) => {
      const all = this.#each("drift").flatMap((drift) => drift[fullNameOf(table)] ?? []);
      const earliestLast = all.sort((a, b) => b.sinceMs - a.sinceMs);
      const distinct = new Map(earliestLast.map((it) => [`${it.change} ${it.to} ${it.column}`, it]));
      return [table, { findings: [...distinct.values()].reverse() }] as const;
    });
    return new Map(tables);
  }

  counts(tally: Tally): Record<string, number> {
    return sums(this.#each("counts").map((counts) => counts[tally]));
  }

  writtenTo(table: string): Written | undefined {
    const all = this.#each("written").flatMap((written) => written[table] ?? []);
    if (all.length === 0) return undefined;
    return { rows: total(all.map(({ rows }) => rows)), lastMs: Math.max(...all.map(({ lastMs }) => lastMs)) };
  }

  #each<Name extends keyof Standing>(name: Name): Standing[Name][] {
    return Array.from(this.standings.values(), (standing) => standing[name]);
  }
}
