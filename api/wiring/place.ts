// Chooses the adapters for a generation's state and tables. A client is loaded only if it is used.
import { join } from "node:path";
import type { Zone } from "../../modules/calendar/mod.ts";
import type { Links } from "../../modules/links/mod.ts";
import { DuckDbSink, loadClickHouse, loadElasticsearch, type Sink } from "../../modules/olap/mod.ts";
import { hashText } from "../../modules/rows/mod.ts";
import { LevelStore, loadRedis, type StateStore } from "../../modules/state/mod.ts";
import type { Settings } from "../settings/settings.ts";

/** Where one generation is kept. */
export interface Place {
  /** For the embedded parts. */
  readonly folder: string;
  /** For servers: eight hex digits that follow from all that decides the rows, so no local file is needed to find them. */
  readonly generation: string;
  readonly zone: Zone;
  readonly links: Links;
}

export function generationOf(recipe: object, { timezone }: Zone): string {
  return hashText(JSON.stringify([recipe, timezone]))
    .toString(16)
    .padStart(16, "0")
    .slice(0, 8);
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
