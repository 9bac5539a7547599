import { setTimeout } from "node:timers/promises";
import { Kafka, logLevel, Partitioners } from "kafkajs";
import { KafkaLog } from "../../../modules/ingestion/log/kafka/kafka-log.ts";
import { Links } from "../../../modules/links/mod.ts";
import { freshNamespace } from "./services.ts";

/** Another client of the broker, made of kafkajs's own admin, producer and consumer. Closing it deletes its namespaces' topics. */
export async function kafkaPeer(url: string) {
  const client = new Kafka({
    brokers: [url],
    logLevel: logLevel.NOTHING,
    retry: { retries: 20, maxRetryTime: 500 },
  });
  const admin = client.admin();
  const producerOf = (options = {}) =>
    client.producer({ createPartitioner: Partitioners.DefaultPartitioner, ...options });
  await admin.connect();
  const namespaces = [];
  /** A kafkajs client that has once used a topic fails for ever after that is deleted. */
  const briefly = async (fresh, work) => {
    await fresh.connect();
    return work(fresh).finally(() => fresh.disconnect());
  };
  const offsetsOf = (topic) =>
    eventually(() => briefly(client.admin(), (fresh) => fresh.fetchTopicOffsets(topic)));

  return {
    admin,
    producerOf,
    namespace() {
      namespaces.push(freshNamespace());
      return namespaces.at(-1);
    },
    async create(topic, numPartitions = 1, config = {}) {
      const configEntries = Object.entries(config).map(([name, value]) => ({ name, value }));
      await admin.createTopics({ topics: [{ topic, numPartitions, configEntries }], waitForLeaders: false });
      await offsetsOf(topic);
    },
    async delete(topic) {
      await admin.deleteTopics({ topics: [topic] });
      await eventually(async () => !(await admin.listTopics()).includes(topic));
    },
    /** A value is a text, bytes, null or an object to write as JSON. */
    async send(topic, values, partition = 0) {
      const asValue = (value) => (value?.constructor === Object ? JSON.stringify(value) : value);
      const messages = values.map((value) => ({ value: asValue(value), partition }));
      await briefly(producerOf({ allowAutoTopicCreation: false }), (fresh) =>
        fresh.send({ topic, messages }),
      );
    },
    /** Removes all before this offset, as retention does. */
    expire: (topic, offset) =>
      briefly(client.admin(), async (fresh) => {
        await fresh.fetchTopicOffsets(topic);
        await fresh.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset: String(offset) }] });
      }),
    /** All that a topic holds now. */
    async messagesIn(topic) {
      const count = (await offsetsOf(topic)).reduce((sum, { high, low }) => sum + (high - low), 0);
      const messages = [];
      if (count === 0) return messages;
      const consumer = client.consumer({ groupId: freshNamespace(), maxWaitTimeInMs: 50 });
      await consumer.subscribe({ topic, fromBeginning: true });
      const eachMessage = async ({ partition, message: { key, value } }) =>
        messages.push({ partition, key: key?.toString() ?? null, value: value?.toString() ?? null });
      await consumer.run({ autoCommit: false, eachMessage });
      await eventually(() => messages.length >= count).finally(() => consumer.disconnect());
      return messages;
    },
    async close() {
      const topics = (await admin.listTopics()).filter((topic) =>
        namespaces.some((name) => topic.startsWith(name)),
      );
      if (topics.length > 0) await admin.deleteTopics({ topics, timeout: 60_000 });
      await admin.disconnect();
    },
  };
}

/** A log, for `await using`, whose sources `app` and `cdc` are the topics `<namespace>.ods.<source>`. */
export async function openKafkaLog(url: string, namespace: string, { topics = [], ...options } = {}) {
  const notices = [];
  const note = (message) => notices.push(message);
  const links = new Links({ info: note, warn: note, error: note });
  const log = await KafkaLog.open({
    ...{
      brokers: [url],
      namespace,
      links,
      instanceId: "one",
      acceptedLosses: [],
      sources: ["app", "cdc"],
      tables: [],
    },
    topics: [["cdc", `${namespace}.ods.cdc`], ...topics],
    ...options,
  });
  return Object.assign(log, { notices, links, [Symbol.asyncDispose]: () => log.close() });
}

/** Resolves with the first result that is neither false nor an error. */
export async function eventually(check, patienceMs = 120_000) {
  for (const startMs = Date.now(); ; await setTimeout(50)) {
    const isLast = Date.now() - startMs > patienceMs;
    try {
      const result = await check();
      if (result !== false) return result;
      if (isLast) throw new Error(`It never came true that ${check}`);
    } catch (error) {
      if (isLast) throw error;
    }
  }
}
