import type { LogReader, Position } from "../ingestion/mod.ts";
import type { Links } from "../links/mod.ts";
import type { BatchMark, Sink } from "../olap/mod.ts";
import { Horizons, type Reader, readerOf } from "../retention/mod.ts";
import type { State, StateStore } from "../state/mod.ts";
import { Checkpoints, checkpointIn } from "./checkpoints.ts";
import { DEAD_LETTERS } from "./dead-letters.ts";
import { Expiry } from "./expiry.ts";
import { memoOf } from "./memo.ts";
import { Pipeline, type PipelineOptions } from "./pipeline.ts";
import { openOutdatedState, openState } from "./recovery.ts";
import { Runner } from "./runner.ts";

export const BATCH_BYTES_MAX = 2 ** 20;

/** What a rebuild replaces. */
export interface Storage {
  readonly store: StateStore;
  readonly sink: Sink;
  /** Another model made them, so they are only read. */
  readonly isOutdated?: boolean | undefined;
}

export interface GenerationParts extends PipelineOptions, Storage {
  readonly log: LogReader;
  readonly links: Links;
  readonly cacheBytesMax: number;
  readonly batchBytesMax?: number | undefined;
  /** Others' tools must not see these tables yet. */
  readonly isHidden?: boolean | undefined;
}

/** All that is made from the state, and is made again if the store loses that. */
export interface Engine {
  readonly state: State;
  readonly checkpoints: Checkpoints;
  readonly pipeline: Pipeline;
  readonly runner: Runner;
  readonly expiry: Expiry;
  readonly reader: Reader;
  readonly unfinished: readonly BatchMark[];
  /** Where the tables began to read the log, in the partitions that retention had shortened by then. */
  readonly beginnings: Position;
}

export async function startEngine(parts: GenerationParts): Promise<Engine> {
  const { model, log, store, sink, links, zone, now, batchBytesMax = BATCH_BYTES_MAX } = parts;
  await sink.prepare([...model.tables, parts.deadLetters ?? DEAD_LETTERS], parts.isHidden);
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
  for (const table of horizons.shortTables) {
    links.notices.warn(
      `${table} has no rows before ${zone.format(horizons.of(table))}, as they expired under a shorter retention or a later clock. freshet rebuild brings back those that the log has`,
    );
  }
  const pipeline = new Pipeline(parts, state, horizons);
  const expiry = new Expiry({ model, log, sink, store, notices: links.notices, pipeline });
  const runner = new Runner(
    { log, sink, pipeline, checkpoints, expiry, links, batchBytesMax, now },
    start,
    memoOf(last),
  );
  return {
    state,
    checkpoints,
    pipeline,
    runner,
    expiry,
    reader: readerOf(sink, horizons),
    unfinished: marks.filter(({ number }) => number > start.batch),
    beginnings,
  };
}
