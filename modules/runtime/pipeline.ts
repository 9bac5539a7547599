import type { Entry, Position } from "../ingestion/mod.ts";
import { DimensionIndex, Enricher, LookupStep } from "../joins/mod.ts";
import { DatabaseRoutes, type Decoded, Decoder, type DriftWatches } from "../layering/mod.ts";
import { inputsOf, type Node, type TableSchema } from "../model/mod.ts";
import type { TableChanges } from "../olap/mod.ts";
import type { Horizons } from "../retention/mod.ts";
import type { Change, Environment } from "../rows/mod.ts";
import { Boundaries, type Crossing, type Shard, type Shuffle } from "../shuffle/mod.ts";
import type { State } from "../state/mod.ts";
import { Dataflow, type Flow } from "./dataflow.ts";
import { DEAD_LETTERS, DeadLetters } from "./dead-letters.ts";
import { type DriftParts, watchDrift } from "./drift.ts";
import { Repairs } from "./repairs.ts";
import { Statistics } from "./statistics.ts";

export interface PipelineOptions extends DriftParts {
  readonly databases: readonly string[];
  readonly now: () => number;
  /** Another name for their table, where generations share a server. */
  readonly deadLetters?: TableSchema | undefined;
  /** Leaves out the records that are for other generations, if the log's reader does not. */
  readonly sift?: ((entries: readonly Entry[]) => readonly Entry[]) | undefined;
  readonly shard?: PipelineShard | undefined;
}

export interface PipelineShard extends Shard {
  /** The database that the group reads for a source: this one, unless another has been chosen. */
  agreeOn(source: string, database: string): Promise<string>;
}

/**
 * From entries of the log to changes of tables. Once its repairs are done, what it has emitted by some position
 * does not depend on how the entries before it were ordered or cut into batches. Recovery rests on that.
 */
export class Pipeline {
  readonly routes: DatabaseRoutes;
  readonly decoder: Decoder;
  readonly statistics: Statistics;
  readonly drift: DriftWatches;
  readonly repairs: Repairs;
  readonly dataflow: Dataflow;
  /** Null unless there are other shards. */
  readonly shuffle: Shuffle | null;
  readonly #sift: NonNullable<PipelineOptions["sift"]>;
  readonly #shard: PipelineShard | undefined;
  /** By the index or table that is behind each. */
  readonly #crossings = new Map<DimensionIndex | TableSchema, Crossing | null | undefined>();
  readonly #indexes = new Map<string, DimensionIndex>();
  readonly #enrichers: readonly Enricher[];
  readonly #deadLetters: DeadLetters;
  readonly #now: () => number;

  constructor(
    options: PipelineOptions,
    state: State,
    readonly horizons: Horizons,
  ) {
    const { model, zone, databases, now, deadLetters = DEAD_LETTERS, shard } = options;
    const environment: Environment = {
      calendar: zone,
      fault: (reason, input) => this.#deadLetters.addFault(reason, input),
    };
    this.#now = now;
    const boundaries = shard && shard.count > 1 ? new Boundaries(model, shard, state) : null;
    this.#shard = shard;
    this.#sift = options.sift ?? ((entries) => entries.filter(({ parcels }) => !parcels));
    this.shuffle = boundaries?.shuffle ?? null;
    this.#deadLetters = new DeadLetters(deadLetters, state, now, this.shuffle);
    this.dataflow = new Dataflow(model, state, environment, boundaries);
    // Lanes go by the order that they are opened in, which must not depend on how the model lists its tables.
    const tables = model.tables.toSorted((a, b) => (a.name < b.name ? -1 : 1));
    this.#enrichers = tables.map((table) => {
      this.#crossings.set(table, boundaries?.toWriter(table));
      const steps = table.lookups.map((lookup) => {
        const { dimension, matching } = lookup;
        const name = DimensionIndex.nameOf(dimension, matching);
        const index = this.#indexes.getOrInsertComputed(
          name,
          () => new DimensionIndex(dimension, matching, state),
        );
        this.#crossings.getOrInsertComputed(index, () => boundaries?.toLookups(lookup, name));
        return new LookupStep(lookup, index, table, environment);
      });
      return new Enricher(table, steps);
    });
    this.routes = new DatabaseRoutes(databases, state.note("databases", {}));
    this.drift = watchDrift(options, state);
    this.decoder = new Decoder(model, zone, this.routes, this.drift);
    this.statistics = new Statistics(state);
    this.repairs = new Repairs(state, this.#enrichers, zone, now);
  }

  /** For each table with joins, how many rows wait for a partner. */
  get waitingRows(): Record<string, number> {
    const waitingIn = (node: Node): number[] => [
      ...this.dataflow.waitingAt(node),
      ...(node.kind === "table" ? [] : inputsOf(node).flatMap(waitingIn)),
    ];
    const counts = this.#enrichers.map(({ table }) => [table.name, waitingIn(table.node.input)] as const);
    return Object.fromEntries(
      counts.flatMap(([name, all]) => (all.length > 0 ? [[name, all.reduce((a, b) => a + b)]] : [])),
    );
  }

  /** `from` is the position of the first entry. */
  async run(entries: readonly Entry[], from: Position): Promise<TableChanges[]> {
    const flow = await this.#flow(entries);
    await this.#reviseDimensions(flow, from);
    const tables = await this.#enrich(flow);
    for (const changes of tables) this.repairs.notice(changes);
    this.statistics.addWritten(tables, entries.at(-1)?.receivedMs ?? 0);
    return this.#finish(tables);
  }

  /** The changes of a repair whose search has ended. */
  async repair(): Promise<TableChanges[]> {
    const tables = await this.repairs.rewrite();
    this.statistics.addWritten(tables, this.#now());
    return this.#finish(tables);
  }

  async #flow(entries: readonly Entry[]): Promise<Flow> {
    this.shuffle?.open(entries);
    const batch = await this.#decode(this.#sift(entries));
    for (const decoded of batch) this.statistics.add(decoded);
    await this.#deadLetters.addRejections(batch);
    return this.dataflow.run(batch);
  }

  async #decode(entries: readonly Entry[]): Promise<Decoded[]> {
    const { chosen } = this.routes;
    const known = Object.keys(chosen).length;
    const batch = entries.map((entry) => this.decoder.decode(entry));
    if (!this.#shard || Object.keys(chosen).length === known) return batch;
    for (const [source, database] of Object.entries(chosen).slice(known))
      chosen[source] = await this.#shard.agreeOn(source, database);
    return this.#decode(entries);
  }

  async #crossed(
    to: DimensionIndex | TableSchema,
    changes: readonly Change[] = [],
  ): Promise<readonly Change[]> {
    return (await this.#crossings.get(to)?.(changes)) ?? changes;
  }

  async #reviseDimensions(flow: Flow, from: Position): Promise<void> {
    for (const index of this.#indexes.values()) {
      const changes = await this.#crossed(index, flow.get(index.dimension));
      if (changes.length === 0) continue;
      const revisions = await index.apply(changes);
      for (const { table, steps } of this.#enrichers) {
        for (const step of steps.filter((step) => step.index === index)) {
          for (const revision of revisions) {
            const sinceMs = step.affectsSince(revision);
            if (sinceMs !== null)
              this.repairs.mark(table.name, step.lookup.on, revision.value, sinceMs, from);
          }
        }
      }
    }
  }

  async #enrich(flow: Flow): Promise<TableChanges[]> {
    const tables: TableChanges[] = [];
    for (const enricher of this.#enrichers) {
      const { table } = enricher;
      const changes = this.horizons.unexpired(table, await this.#crossed(table, flow.get(table.node)));
      const repairedBeforeMs = this.repairs.owedSinceMs(table.name);
      if (changes.length > 0) tables.push({ table, changes: await enricher.run(changes), repairedBeforeMs });
    }
    return tables;
  }

  #finish(tables: readonly TableChanges[]): TableChanges[] {
    return [...tables, this.#deadLetters.take()].filter(({ changes }) => changes.length > 0);
  }
}
