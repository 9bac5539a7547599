import { type Cluster, leaderless, nameOf, type TopicPartition } from "./client/cluster.ts";
import { check } from "./client/errors.ts";
import { fetchFrom } from "./client/fetch.ts";
import { type Incoming, messagesIn } from "./wire/read-batch.ts";

const LIMITS = { waitMs: 0, bytesMax: 8 * 2 ** 20, partitionBytesMax: 8 * 2 ** 20 };

/** Each call gives all that one of Freshet's own topics has gained since the last, with its keys, a batch at a time. */
export function newsOf(cluster: Cluster, topic: string): () => AsyncGenerator<Incoming[]> {
  const next: number[] = [];
  return async function* () {
    const { leaders = [] } = cluster.metadata.topics.get(topic) ?? {};
    for (const partition of leaders.keys()) {
      for await (const messages of restOf(cluster, { topic, partition }, next[partition] ?? 0)) {
        yield messages;
        for (const { line } of messages) next[partition] = line + 1;
      }
    }
  };
}

/** What one partition holds now, from the batch that has `from`, or else from its earliest. */
export async function* restOf(
  cluster: Cluster,
  place: TopicPartition,
  from: number,
): AsyncGenerator<Incoming[]> {
  const name = nameOf(place);
  const earliest = (await cluster.steadily(() => cluster.offsets([place], "earliest"))).get(name) ?? 0;
  for (let offset = Math.max(from, earliest), end = Infinity; offset < end; ) {
    const fetched = await cluster.steadily(async () => {
      const leader = cluster.leaderOf(place);
      if (!leader) throw leaderless([place]);
      const all = await fetchFrom((request) => cluster.ask(request, leader), [{ ...place, offset }], LIMITS);
      check(all.get(name)?.errorCode ?? -1, `read ${name}`);
      return all.get(name);
    });
    for (const batch of fetched?.batches() ?? []) {
      yield messagesIn(batch, name, "texts and keys");
      offset = batch.end;
    }
    end = fetched?.stableEnd ?? 0;
  }
}
