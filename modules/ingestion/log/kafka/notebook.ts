import { ServerError } from "../../../links/mod.ts";
import { type Cluster, leaderless, nameOf } from "./client/cluster.ts";
import { check } from "./client/errors.ts";
import { fetchFrom } from "./client/fetch.ts";
import type { Producer } from "./client/producer.ts";
import { ensureTopics } from "./client/topics.ts";
import { messagesIn } from "./wire/read-batch.ts";

const LIMITS = { waitMs: 0, bytesMax: 8 * 2 ** 20, partitionBytesMax: 8 * 2 ** 20 };

/** JSON values by name in a compacted topic, for what must last as long as the log, whatever else is lost. */
export class Notebook {
  readonly #notes = new Map<string, unknown>();

  private constructor(
    private readonly topic: string,
    private readonly producer: Producer,
  ) {}

  static async open(cluster: Cluster, producer: Producer, topic: string): Promise<Notebook> {
    await ensureTopics(cluster, "notebook", [topic]);
    const notebook = new Notebook(topic, producer);
    await cluster.steadily(async () => {
      const { leaders = [] } = cluster.metadata.topics.get(topic) ?? {};
      for (const partition of leaders.keys()) await notebook.#load(cluster, partition);
    });
    return notebook;
  }

  /** The values whose names begin with `kind/`. */
  all<T>(kind: string): T[] {
    return [...this.#notes].flatMap(([name, value]) => (name.startsWith(`${kind}/`) ? [value as T] : []));
  }

  async put(notes: readonly (readonly [name: string, value: unknown])[]): Promise<void> {
    if (notes.length === 0) return;
    const messages = notes.map((note) => ({
      key: note[0],
      value: JSON.stringify(note),
      header: "{}",
      timeMs: Date.now(),
    }));
    const { tooLarge } = await this.producer.send([{ topic: this.topic, messages }]);
    if (tooLarge.length > 0) throw tooLargeFor(this.topic);
    for (const [name, value] of notes) this.#notes.set(name, value);
  }

  async #load(cluster: Cluster, partition: number): Promise<void> {
    const place = { topic: this.topic, partition };
    const name = nameOf(place);
    let offset = (await cluster.offsets([place], "earliest")).get(name) ?? 0;
    for (;;) {
      const leader = cluster.leaderOf(place);
      if (!leader) throw leaderless([place]);
      const fetched = (
        await fetchFrom((request) => cluster.ask(request, leader), [{ ...place, offset }], LIMITS)
      ).get(name);
      check(fetched?.errorCode ?? -1, `read ${name}`);
      for (const batch of fetched?.batches() ?? []) {
        for (const { text } of messagesIn(batch, name))
          this.#notes.set(...(JSON.parse(text) as [string, unknown]));
        offset = batch.end;
      }
      if (offset >= (fetched?.stableEnd ?? 0)) return;
    }
  }
}

export function tooLargeFor(topic: string): ServerError {
  return new ServerError(`A message is too large for the topic ${topic}: raise its max.message.bytes`);
}
