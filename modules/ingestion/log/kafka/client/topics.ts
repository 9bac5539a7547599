import { ServerError } from "../../../../links/mod.ts";
import type { Cluster } from "./cluster.ts";
import { CODES, check } from "./errors.ts";
import { PATIENCE_MS } from "./line.ts";

/** Room for the largest record, or for a row made from it. */
const MESSAGE_BYTES_MAX = 8 * 2 ** 20;
const BROKERS_CHOICE = -1;
const TOPIC_RESOURCE = 2;
/** A new topic or group takes a while to get its leader. */
export const RETRIES_AT_START = 60;

const KINDS = {
  log: { "cleanup.policy": "delete", "retention.ms": -1, "retention.bytes": -1 },
  table: { "cleanup.policy": "compact" },
  tape: {
    "cleanup.policy": "delete",
    "retention.ms": -1,
    "retention.bytes": 2 * MESSAGE_BYTES_MAX,
    "segment.bytes": MESSAGE_BYTES_MAX + 2 ** 20,
  },
  // Only a closed segment is compacted, and all of a notebook is read at each start.
  notebook: { "cleanup.policy": "compact", "segment.bytes": MESSAGE_BYTES_MAX + 2 ** 20 },
};

interface CreateAnswer {
  readonly topicErrors: { topic: string; errorCode: number; errorMessage: string | null }[];
}

interface ConfigsAnswer {
  readonly resources: { resourceName: string; configEntries: { configValue: string | null }[] }[];
}

/** Creates those that are missing, and resolves once all can be used. */
export async function ensureTopics(
  cluster: Cluster,
  kind: keyof typeof KINDS,
  names: readonly string[],
  numPartitions = kind === "notebook" ? 1 : BROKERS_CHOICE,
): Promise<void> {
  for (const name of names) cluster.watched?.add(name);
  await cluster.refresh();
  const missing = names.filter((name) => !cluster.metadata.topics.has(name));
  if (missing.length > 0) await cluster.steadily(() => create(cluster, kind, missing, numPartitions));
  // A notebook is read at once, and another process may have only just made it.
  const awaited = kind === "notebook" ? names : missing;
  const partitionsOf = (topic: string) =>
    (cluster.metadata.topics.get(topic)?.leaders ?? [undefined]).map((_, partition) => ({
      topic,
      partition,
    }));
  await cluster.steadily(() => cluster.offsets(awaited.flatMap(partitionsOf), "latest"), RETRIES_AT_START);
}

async function create(
  cluster: Cluster,
  kind: keyof typeof KINDS,
  names: readonly string[],
  numPartitions: number,
): Promise<void> {
  const replicas = Math.min(3, cluster.metadata.brokers.length);
  const config = {
    ...KINDS[kind],
    "max.message.bytes": MESSAGE_BYTES_MAX,
    // What is acknowledged must outlive a power loss: on a second machine, or else on the disk.
    ...(replicas === 3 ? { "min.insync.replicas": 2 } : { "flush.messages": 1 }),
  };
  const topics = names.map((topic) => ({
    topic,
    numPartitions,
    replicationFactor: replicas,
    configEntries: Object.entries(config).map(([name, value]) => ({ name, value: String(value) })),
  }));
  const { topicErrors } = await cluster.ask<CreateAnswer>(
    { name: "CreateTopics", fields: { topics, timeout: PATIENCE_MS }, patienceMs: 2 * PATIENCE_MS },
    cluster.metadata.controller,
  );
  for (const { topic, errorCode, errorMessage } of topicErrors)
    if (errorCode !== CODES.topicExists) check(errorCode, `create the topic ${topic}`, errorMessage);
}

export async function deleteTopics(cluster: Cluster, topics: readonly string[]): Promise<void> {
  const { topicErrors } = await cluster.ask<CreateAnswer>(
    { name: "DeleteTopics", fields: { topics, timeout: PATIENCE_MS }, patienceMs: 2 * PATIENCE_MS },
    cluster.metadata.controller,
  );
  for (const { topic, errorCode } of topicErrors)
    if (errorCode !== CODES.unknownTopic) check(errorCode, `delete the topic ${topic}`);
}

/** A topic whose settings this user may not see is taken on trust. */
export async function refuseCompacted(cluster: Cluster, names: readonly string[]): Promise<void> {
  const resources = names.map((name) => ({ type: TOPIC_RESOURCE, name, configNames: ["cleanup.policy"] }));
  const answer = await cluster.ask<ConfigsAnswer>({ name: "DescribeConfigs", fields: { resources } });
  const compacted = answer.resources.find(({ configEntries }) =>
    configEntries[0]?.configValue?.includes("compact"),
  );
  if (!compacted) return;
  throw new ServerError(
    `The topic ${compacted.resourceName} is compacted, so it would keep only the last record that Freshet writes for each device or row. ` +
      "Set its cleanup.policy to delete, or name another topic before it in FRESHET_KAFKA_TOPICS",
  );
}
