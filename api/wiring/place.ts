// Chooses the adapters for a generation's state and tables. A client is loaded only if it is used.
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Zone } from "../../modules/calendar/mod.ts";
import type { Links } from "../../modules/links/mod.ts";
import { DuckDbSink, loadClickHouse, loadElasticsearch, type Sink } from "../../modules/olap/mod.ts";
import type { Storage } from "../../modules/runtime/mod.ts";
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
  readonly isShared?: boolean;
}

const STATE = "state";
const TABLES = "tables.duckdb";
const folders = new WeakMap<StateStore, string>();

/** Of the place whose embedded store this is. */
export const folderOf = (store: StateStore): string => folders.get(store) ?? "";

export const redisKeyOf = ({ namespace, sink }: Settings, { generation }: Place): string =>
  `${namespace}:${generation}:${sink.kind}`;

export async function openStore(settings: Settings, place: Place): Promise<StateStore> {
  const url = settings.redisUrl;
  if (url === undefined) {
    const store = await LevelStore.open(join(place.folder, STATE));
    folders.set(store, place.folder);
    return store;
  }
  const { RedisStore } = await loadRedis();
  return RedisStore.open({ url, key: redisKeyOf(settings, place), links: place.links });
}

export async function openSink({ sink, namespace }: Settings, { folder, ...place }: Place): Promise<Sink> {
  switch (sink.kind) {
    case "duckdb":
      return DuckDbSink.open(join(folder, TABLES), sink);
    case "clickhouse":
      return (await loadClickHouse()).ClickHouseSink.open({ ...place, ...sink, namespace });
    case "elasticsearch":
      return (await loadElasticsearch()).ElasticsearchSink.open({ ...place, ...sink, namespace });
  }
}

export async function openPlace(settings: Settings, place: Place): Promise<Storage> {
  // After a crash each may have a log of its own to replay.
  const [store, sink] = [openStore(settings, place), openSink(settings, place)];
  try {
    const opened = await Promise.all([store, sink]);
    return { store: opened[0], sink: opened[1] };
  } catch (error) {
    await Promise.allSettled([store, sink].map(async (part) => (await part).close()));
    throw error;
  }
}

/** For embedded parts that are open. The state goes first, as it must not be ahead of the tables. */
export async function copyPlace({ store, sink }: Storage, folder: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  await store.copyTo?.(join(folder, STATE));
  await sink.copyTo?.(join(folder, TABLES));
}

/** Nothing of it may be open. It is safe to repeat. */
export async function freePlace(settings: Settings, place: Place): Promise<void> {
  if (settings.redisUrl !== undefined) {
    const store = await openStore(settings, place);
    await store.drop?.().finally(() => store.close());
  }
  if (settings.sink.kind !== "duckdb") {
    const sink = await openSink(settings, place);
    await sink.drop?.().finally(() => sink.close());
  }
  await rm(place.folder, { recursive: true, force: true });
}
