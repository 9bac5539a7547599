import type { LogReader } from "../ingestion/mod.ts";
import type { Finding } from "../layering/mod.ts";
import type { Links } from "../links/mod.ts";
import type { SourceTableSpec } from "../model/mod.ts";
import type { BatchMark, Sink, TableChanges } from "../olap/mod.ts";
import { Horizons, type Reader, readerOf } from "../retention/mod.ts";
import type { State, StateStore } from "../state/mod.ts";
import type { Bulletin } from "./bulletin.ts";
import { Checkpoints, checkpointIn } from "./checkpoints.ts";
import { DEAD_LETTERS } from "./dead-letters.ts";
import { BYTES_IN_FLIGHT_MAX, type Destination } from "./deliveries.ts";
import { Expiry } from "./expiry.ts";
import { memoOf } from "./memo.ts";
import { Pipeline, type PipelineOptions } from "./pipeline.ts";
import { openOutdatedState, openState } from "./recovery.ts";
import { Runner } from "./runner.ts";
import type { Statistics } from "./statistics.ts";

export const BATCH_BYTES_MAX = 2 ** 20;

/** What a rebuild replaces. */
export interface Storage {
  readonly store: StateStore;
  readonly sink: Sink;
  /** Another model made them, so they are only read. */
  readonly isOutdated?: boolean | undefined;
  /** Set if a group has them. They are then only read here, and this starts what writes them. */
  readonly startShared?: ((parts: GenerationParts) => Promise<Engine>) | undefined;
  /** For a group's: aborted with a `Lost` once a part is gone for good. They are then neither written nor read. */
  readonly lost?: AbortController | undefined;
}

/** Where a group's shards publish their rows. */
export interface Publisher {
  readonly tables: ReadonlySet<string>;
  publish(tables: readonly TableChanges[]): Promise<void>;
  /** Some may have landed behind newer ones. Never rejects. */
  onLate(): Promise<void>;
}

export interface EngineParts extends PipelineOptions, Pick<Storage, "store" | "isOutdated"> {
  readonly sink: Destination;
  readonly log: LogReader;
  readonly links: Links;
  readonly cacheBytesMax: number;
  readonly batchBytesMax?: number | undefined;
  readonly lingerMs?: number | undefined;
}

export interface GenerationParts extends Omit<EngineParts, keyof Storage>, Storage {
  /** Others' tools must not see these tables yet. */
  readonly isHidden?: boolean | undefined;
  readonly publisher?: Publisher | undefined;
}

/** What keeps a generation level with its log: one engine in this process, or one for each shard of a group. */
export interface Engine {
  readonly state: Pick<State, "cacheBytes">;
  readonly checkpoints: Pick<Checkpoints, "saved" | "drained">;
  readonly pipeline: Pick<Pipeline, "routes" | "decoder" | "horizons" | "waitingRows"> & {
    readonly statistics: Pick<Statistics, "watermarks" | "counts" | "writtenTo">;
    readonly drift: ReadonlyMap<SourceTableSpec, { readonly findings: readonly Finding[] }>;
    readonly repairs: { readonly pending: number };
  };
  readonly runner: Omit<Runner, "save" | "hurry">;
  readonly expiry: Pick<Expiry, "isDone">;
  readonly reader: Reader;
  readonly bulletin?: Bulletin;
  readonly unfinished: readonly BatchMark[];
  /** The store of each shard, once it holds the state as it is now. */
  savedStores(): Promise<StateStore[]>;
}

/** All that is made from one state, and is made again if its store loses that. */
export interface LocalEngine extends Omit<Engine, "reader"> {
  readonly pipeline: Pipeline;
  readonly runner: Runner;
}

export async function startEngine(parts: GenerationParts): Promise<Engine> {
  const { model, sink } = parts;
  await sink.prepare([...model.tables, parts.deadLetters ?? DEAD_LETTERS], parts.isHidden);
  if (parts.startShared) return parts.startShared(parts);
  await sink.rollUp?.(
    model.cubes.flatMap((cube) => cube.rollups),
    parts.zone,
    parts.links.notices,
  );
  const engine = await startLocalEngine(parts);
  return { ...engine, reader: readerOf(sink, engine.pipeline.horizons) };
}

export async function startLocalEngine(parts: EngineParts): Promise<LocalEngine> {
  const { model, log, store, sink, links, zone, now, shard } = parts;
  const { batchBytesMax = BATCH_BYTES_MAX, lingerMs = 0 } = parts;
  const stored = await sink.lastBatches();
  const state = await (parts.isOutdated
    ? openOutdatedState(store, log, stored.at(-1))
    : openState(store, log, stored.at(-1), parts.cacheBytesMax));
  const marks = [...stored, ...(sink.announced?.() ?? [])];
  const last = marks.at(-1);
  const { beginnings, horizons: enforced = {} } = memoOf(last);
  const start = checkpointIn(state);
  start.position = { ...beginnings, ...start.position };
  const checkpoints = new Checkpoints(state, store, now);
  const horizons = new Horizons(model.retentionDays, enforced, zone, now);
  for (const table of shard?.index ? [] : horizons.shortTables) {
    links.notices.warn(
      `${table} has no rows before ${zone.format(horizons.of(table))}, as they expired under a shorter retention or a later clock. freshet rebuild brings back those that the log has`,
    );
  }
  const pipeline = new Pipeline(parts, state, horizons);
  const expiry = new Expiry({ model, log, sink, store, notices: links.notices, pipeline });
  const bytesInFlightMax = BYTES_IN_FLIGHT_MAX / (shard?.count ?? 1);
  const runner = new Runner(
    { log, sink, pipeline, checkpoints, expiry, links, batchBytesMax, bytesInFlightMax, lingerMs, now },
    start,
    memoOf(last),
  );
  const unfinished = marks.filter(({ number }) => number > start.batch);
  const savedStores = (): Promise<StateStore[]> => runner.save().then(() => [store]);
  return { state, checkpoints, pipeline, runner, expiry, unfinished, savedStores };
}
