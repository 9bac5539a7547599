import { ServerError } from "../../../links/mod.ts";
import type { Cluster } from "./client/cluster.ts";
import type { Producer } from "./client/producer.ts";
import { ensureTopics } from "./client/topics.ts";
import { wholeTopic } from "./whole-topic.ts";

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
    for await (const messages of wholeTopic(cluster, topic))
      for (const { text } of messages) notebook.#notes.set(...(JSON.parse(text) as [string, unknown]));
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
}

export function tooLargeFor(topic: string): ServerError {
  return new ServerError(`A message is too large for the topic ${topic}: raise its max.message.bytes`);
}
