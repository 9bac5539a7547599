import { setTimeout } from "node:timers/promises";
import { DatabaseRoutes, Decoder } from "../layering/mod.ts";
import { Lost } from "../links/mod.ts";
import { Horizons, readerOf } from "../retention/mod.ts";
import { subjectPoster } from "../risk/mod.ts";
import { checkpointIn, type Engine, type GenerationParts, memoOf } from "../runtime/mod.ts";
import { State, type StateStore } from "../state/mod.ts";
import { GroupRunner } from "./group-runner.ts";
import { tailOf } from "./journal.ts";
import { noteLoss, requireStored, whileWhole } from "./loss.ts";
import type { GroupParts } from "./parts.ts";
import { type Standing, Totals, total } from "./standing.ts";

const SAVE_POLL_MS = 100;

/** To a generation, all of a group's shards look like one engine. */
export async function startGroupEngine(group: GroupParts, generation: GenerationParts): Promise<Engine> {
  const { model, zone, sink, databases, now } = generation;
  const last = (await sink.lastBatches()).at(-1);
  const memo = memoOf(last);
  const routes = new DatabaseRoutes(databases, { ...memo.databases });
  const horizons = new Horizons(model.retentionDays, memo.horizons ?? {}, zone, now);
  const agreeOn = (source: string, database: string): Promise<string> =>
    group.agreeOn(`database of ${source}`, routes.chosen[source] ?? database);
  const runner = new GroupRunner({ group, generation, agreeOn }, () => {
    for (const standing of standings.values()) {
      Object.assign(routes.chosen, standing.databases);
      for (const [table, timeMs] of Object.entries(standing.horizons))
        horizons.enforced.set(table, Math.max(timeMs, horizons.enforced.get(table) ?? timeMs));
    }
  });
  const { board, crew, bulletin } = runner;
  runner.onDelivered(subjectPoster(model, bulletin));
  const { standings } = board;
  if (generation.isOutdated) runner.taken.advance(last?.to ?? {});
  await runner.hear();
  await requireWhole(group, standings).catch(
    (error: unknown) => noteLoss(group, error) || Promise.reject(error),
  );
  return {
    runner,
    bulletin,
    pipeline: Object.assign(new Totals(standings, model), {
      routes,
      horizons,
      decoder: new Decoder(model, zone, routes),
    }),
    reader: whileWhole(readerOf(sink, horizons), group),
    state: {
      get cacheBytes() {
        return total(crew.running.values().map(({ engine }) => engine.state.cacheBytes));
      },
    },
    checkpoints: {
      get saved() {
        return group.log.withoutParcels(board.marks.saved);
      },
      drained: async () => {},
    },
    expiry: {
      get isDone() {
        return !standings.values().some(({ isExpiring }) => isExpiring);
      },
    },
    unfinished: [],
    savedStores: () =>
      Promise.all(Array.from({ length: group.count }, (_, shard) => savedStore(group, shard))),
  };
}

/** Each shard makes sure for itself, but queries may come before that. */
async function requireWhole(
  { log, sink, agreeOn }: GroupParts,
  standings: ReadonlyMap<number, Standing>,
): Promise<void> {
  if ((await agreeOn("topics", log.identity)) !== log.identity)
    throw new Lost("A topic of Freshet's own, with a shuffle or a journal, was deleted from Kafka");
  for (const [shard, { stored }] of [...standings]) {
    const writer = await sink.writerFor?.(shard);
    writer?.close();
    requireStored(shard, writer?.storedBatch ?? 0, stored);
  }
}

/** A shard saves by itself, within seconds. */
async function savedStore({ log, stores }: GroupParts, shard: number): Promise<StateStore> {
  const tape = log.tapeOf(shard);
  const batch = (await tailOf(tape, await tape.end())).marks.at(-1)?.number ?? 0;
  for (;;) {
    const view = await stores.viewOf(shard);
    if (checkpointIn(await State.open(view, 0)).batch >= batch) return view;
    await setTimeout(SAVE_POLL_MS);
  }
}
