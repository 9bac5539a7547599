import { readFileSync } from "node:fs";
import { Cluster } from "../../modules/ingestion/log/kafka/client/cluster.ts";
import { Producer } from "../../modules/ingestion/log/kafka/client/producer.ts";
import { Links } from "../../modules/links/mod.ts";
import { times } from "../exactness/random.ts";

export const PARTITIONS = 12;
export const SOURCES = ["applog", "cdc"];
const TRANSACTION_MS = 600_000;
/** Kafka confirms the end of a transaction before its partitions show it. */
const MARKERS_MS = 1000;

/**
 * Deals records out to a namespace's topics with no keys, so that all must be shuffled. They wait behind an open
 * transaction and then come at once: a group that keeps up with its producer spends what CPU is left on smaller batches.
 */
export async function backlogOn(kafka, broker, namespace) {
  const topicOf = (source) => `${namespace}-${source}`;
  const gate = kafka.producerOf({
    transactionalId: namespace,
    maxInFlightRequests: 1,
    transactionTimeout: TRANSACTION_MS,
  });
  const cluster = new Cluster({ brokers: [broker], clientId: "bench", links: new Links() });
  const producer = new Producer(cluster, cluster.steadily);
  await Promise.all([gate.connect(), cluster.refresh()]);

  async function stage(files) {
    const transaction = await gate.transaction();
    const messages = times(PARTITIONS, (partition) => ({ value: null, partition }));
    for (const source of SOURCES) await transaction.send({ topic: topicOf(source), messages });
    let records = 0;
    for (const { source, path } of files) {
      const lines = readFileSync(path, "utf8").trimEnd().split("\n");
      const all = lines.map((value) => ({ key: null, value, header: null, timeMs: Date.now() }));
      const dealt = Map.groupBy(all, () => records++ % PARTITIONS);
      await producer.send(
        Array.from(dealt, ([partition, own]) => ({ topic: topicOf(source), partition, messages: own })),
      );
    }
    return { records, release: () => transaction.abort().then(() => Bun.sleep(MARKERS_MS)) };
  }
  return {
    stage,
    async [Symbol.asyncDispose]() {
      producer.close();
      cluster.close();
      await gate.disconnect();
    },
  };
}
