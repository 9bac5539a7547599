import { loadKafka } from "../../modules/ingestion/mod.ts";
import { suggest } from "../../modules/query/mod.ts";
import { SetupError } from "../errors.ts";
import type { KafkaSettings } from "../settings/kafka.ts";
import type { Ods, OdsParts } from "./ods.ts";

/** Enough to keep the runner busy while the next records are on their way to the brokers. A group's wait in Kafka alone. */
const BACKLOG_BYTES_MAX = { alone: 4 * 2 ** 20, group: 32 * 2 ** 20 };

export async function openKafka(
  { published, ...settings }: KafkaSettings,
  namespace: string,
  { model, zone, folder, links, sharing }: OdsParts,
): Promise<Ods> {
  const tables = model.tables.map(({ name }) => name);
  const chosen = new Set(published.flatMap((name) => tablesNamed(name, tables)));
  const sources = model.sources.map(({ name }) => name);
  const { KafkaLog } = await loadKafka();
  const log = await KafkaLog.open({
    ...settings,
    namespace,
    sources,
    tables,
    links,
    sharing,
    unordered: model.sources.flatMap(({ name, kind }) => (kind === "events" ? name : [])),
    instanceId: folder.id,
  });
  try {
    await log.end();
    const publishing =
      chosen.size > 0 ? { outlet: await log.openOutlet([...chosen]), tables: chosen, zone } : undefined;
    return {
      log,
      logId: log.id,
      note: log.note("generations"),
      logIsShared: true,
      backlogBytesMax: BACKLOG_BYTES_MAX[sharing.shards ? "group" : "alone"],
      publishing,
      shardTopics: { open: log.shard.bind(log), drop: log.unshard.bind(log) },
      group: sharing.shards ? { seat: log.seat, shardLog: log.shard.bind(log) } : undefined,
    };
  } catch (error) {
    await log.close();
    throw error;
  }
}

/** A table, or all that begin with a name such as `dwd` or `dwd_trade`. */
function tablesNamed(name: string, tables: readonly string[]): string[] {
  const found = tables.filter((table) => table === name || table.startsWith(`${name}_`));
  if (found.length > 0) return found;
  throw new SetupError(
    `FRESHET_KAFKA_PUBLISH must list tables or layers, such as dwd, but the model has no ${name}. ${suggest(name, tables)}`,
  );
}
