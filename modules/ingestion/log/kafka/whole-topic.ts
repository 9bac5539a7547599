import { type Cluster, leaderless, nameOf } from "./client/cluster.ts";
import { check } from "./client/errors.ts";
import { fetchFrom } from "./client/fetch.ts";
import { type Incoming, messagesIn } from "./wire/read-batch.ts";

const LIMITS = { waitMs: 0, bytesMax: 8 * 2 ** 20, partitionBytesMax: 8 * 2 ** 20 };

/** All that one of Freshet's own topics holds now, with its keys, a batch at a time. */
export async function* wholeTopic(cluster: Cluster, topic: string): AsyncGenerator<Incoming[]> {
  const { leaders = [] } = cluster.metadata.topics.get(topic) ?? {};
  for (const partition of leaders.keys()) {
    const place = { topic, partition };
    const name = nameOf(place);
    let offset = (await cluster.steadily(() => cluster.offsets([place], "earliest"))).get(name) ?? 0;
    for (let end = Infinity; offset < end; ) {
      const fetched = await cluster.steadily(async () => {
        const leader = cluster.leaderOf(place);
        if (!leader) throw leaderless([place]);
        const all = await fetchFrom(
          (request) => cluster.ask(request, leader),
          [{ ...place, offset }],
          LIMITS,
        );
        check(all.get(name)?.errorCode ?? -1, `read ${name}`);
        return all.get(name);
      });
      for (const batch of fetched?.batches() ?? []) {
        yield messagesIn(batch, name, true);
        offset = batch.end;
      }
      end = fetched?.stableEnd ?? 0;
    }
  }
}
