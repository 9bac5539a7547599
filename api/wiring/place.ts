// Chooses the adapters for a generation's state and tables. A client is loaded only if it is used.
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Zone } from "../../modules/calendar/mod.ts";
import type { Links } from "../../modules/links/mod.ts";
import { DuckDbSink, loadClickHouse, loadElasticsearch, type Sink } from "../../modules/olap/mod.ts";
import { LevelStore, loadRedis, type StateStore } from "../../modules/state/mod.ts";
import type { Settings } from "../settings/settings.ts";

/** Where one generation is kept. */
export interface Place {
  /** For the embedded parts. */
  readonly folder: string;
  /** For servers: eight hex digits. */
  readonly generation: string;
  readonly zone: Zone;
  readonly links: Links;
}

export async function openStore(
  { redisUrl: url, namespace, sink }: Settings,
  place: Place,
): Promise<StateStore> {
  if (url === undefined) return LevelStore.open(join(place.folder, "state"));
  const { RedisStore } = await loadRedis();
  return RedisStore.open({ url, key: `${namespace}:${place.generation}:${sink.kind}`, links: place.links });
}

export async function openSink({ sink, namespace }: Settings, { folder, ...place }: Place): Promise<Sink> {
  switch (sink.kind) {
    case "duckdb":
      return DuckDbSink.open(join(folder, "tables.duckdb"), sink);
    case "clickhouse":
      return (await loadClickHouse()).ClickHouseSink.open({ ...place, ...sink, namespace });
    case "elasticsearch":
      return (await loadElasticsearch()).ElasticsearchSink.open({ ...place, ...sink, namespace });
  }
}

/** Nothing of it may be open. It is safe to repeat. */
export async function freePlace(settings: Settings, place: Place): Promise<void> {
  if (settings.redisUrl !== undefined) {
    const store = await openStore(settings, place);
    await store.clear().finally(() => store.close());
  }
  if (settings.sink.kind !== "duckdb") {
    const sink = await openSink(settings, place);
    await sink.drop?.().finally(() => sink.close());
  }
  await rm(place.folder, { recursive: true, force: true });
}
