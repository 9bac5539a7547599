// Decides whether this process shares its namespace with others, and opens what they share.
import type { Control, Shelf } from "../../modules/control/mod.ts";
import { sharedStorage } from "../../modules/group/mod.ts";
import type { Seat, ShardedLog, Sharing } from "../../modules/ingestion/mod.ts";
import { addressOf } from "../../modules/links/mod.ts";
import type { Model } from "../../modules/model/mod.ts";
import { logicIn, type Recipe } from "../../modules/rebuild/mod.ts";
import { subjectColumnsOf } from "../../modules/risk/mod.ts";
import type { Storage } from "../../modules/runtime/mod.ts";
import { loadRedisShards } from "../../modules/state/mod.ts";
import type { Settings } from "../settings/settings.ts";
import type { OpenExtension } from "./extension.ts";
import { openSink, type Place, redisKeyOf } from "./place.ts";

export interface Group {
  readonly seat: Seat;
  readonly control: Control;
  /** A null `source` is all of them. */
  shardLog(generation: string, count: number, source: string | null): Promise<ShardedLog>;
}

/** One process does what must be done once. For a moment, two may think that they are that one. */
export const leads = ({ seat }: Group): boolean => seat.shards.includes(0);

/** Why a process with these settings can be in no group. Null if it is in one. */
export function obstacleIn({ kafka, redisUrl, sink, controlUrl }: Settings): string | null {
  const obstacles = [
    !kafka && "the embedded log is one process's, so set FRESHET_KAFKA_BROKERS",
    sink.kind === "duckdb" && "DuckDB is one process's, so set FRESHET_SINK to clickhouse or elasticsearch",
    !redisUrl && "the embedded state is one process's, so set FRESHET_REDIS_URL",
    !controlUrl && "tokens, routes and rules would differ between processes, so set FRESHET_CONTROL_URL",
  ];
  return obstacles.filter(Boolean).join("; ") || null;
}

export function sharingOf(settings: Settings, recipe: Recipe, model: Model): Sharing {
  const obstacle = obstacleIn(settings);
  if (obstacle) return { obstacle };
  const { shards, sink, redisUrl = "", controlUrl: control, kafka, mysql } = settings;
  const terms = {
    "their version": `${recipe.engine}`,
    "their model": logicIn(recipe),
    "their risk lists": subjectColumnsOf(model)
      .map(({ name }) => name)
      .sort()
      .join(),
    FRESHET_SHARDS: `${shards}`,
    FRESHET_TIMEZONE: recipe.timezone,
    FRESHET_DATABASES: recipe.databases.join(),
    FRESHET_KAFKA_TOPICS: JSON.stringify(kafka?.topics),
    FRESHET_KAFKA_PUBLISH: `${kafka?.published}`,
    FRESHET_SINK: sink.kind,
    FRESHET_SINK_URL: "url" in sink ? addressOf(sink.url) : "",
    FRESHET_REDIS_URL: addressOf(redisUrl) + new URL(redisUrl).pathname,
    FRESHET_CONTROL_URL: `${control?.host}:${control?.port}/${control?.database}`,
    FRESHET_MYSQL_URL: mysql ? `${mysql.address.host}:${mysql.address.port}/${mysql.address.database}` : "",
  };
  return { shards, terms };
}

export const openSeat: OpenExtension = async ({ group }) => {
  if (!group) return null;
  const status = (): object => {
    const { processes, owners, shards } = group.seat;
    return { group: { processes, owners, own_shards: shards.toSorted((a, b) => a - b) } };
  };
  return { status, close: async () => {} };
};

const choicesIn = (control: Control): Shelf<string> => control.shelf("choices", { outlastsOutage: true });

export async function openShared(
  settings: Settings,
  place: Place,
  { seat, control, shardLog }: Group,
  { count, source, lost }: { count: number; source: string | null; lost?: AbortController },
): Promise<Storage> {
  const { generation, links } = place;
  const choices = choicesIn(control);
  const { RedisShards } = await loadRedisShards();
  await using opened = new AsyncDisposableStack();
  const redis = { url: settings.redisUrl ?? "", key: redisKeyOf(settings, place), links };
  const storage = sharedStorage({
    count,
    seat,
    lost,
    stores: opened.adopt(await RedisShards.open(redis, count), (it) => it.close()),
    log: opened.adopt(await shardLog(generation, count, source), (it) => it.close()),
    sink: await openSink(settings, { ...place, isShared: true }),
    agreeOn: (name, proposal) => choices.putIfAbsent(`${generation}/${name}`, proposal),
  });
  opened.move();
  return storage;
}

/** Removes all of it but its topics. Several processes may do so at once, and one that is in no group. */
export async function freeShared(
  settings: Settings,
  place: Place,
  control: Control,
  count: number,
): Promise<void> {
  const { generation, links } = place;
  const { redisUrl: url } = settings;
  const key = redisKeyOf(settings, place);
  if (url === undefined)
    links.notices.warn(`The keys ${key}:* are left in the group's Redis, and may be deleted`);
  else {
    const stores = await (await loadRedisShards()).RedisShards.open({ url, key, links }, count);
    await stores.drop().finally(() => stores.close());
  }
  const sink = await openSink(settings, { ...place, isShared: true });
  await sink.drop?.().finally(() => sink.close());
  const choices = choicesIn(control);
  for (const name of (await choices.all()).keys())
    if (name.startsWith(`${generation}/`)) await choices.remove(name);
}
