import { randomUUID } from "node:crypto";
import pLimit from "p-limit";
import { ServerError } from "../../../links/mod.ts";
import type { Cluster } from "./client/cluster.ts";
import type { Producer } from "./client/producer.ts";
import { ensureTopics } from "./client/topics.ts";
import { newsOf } from "./whole-topic.ts";

type Note<T = unknown> = readonly [name: string, value: T];

export interface Revised {
  readonly revision?: number;
}

/** JSON values by name in a compacted topic, for what must last as long as the log, whatever else is lost. */
export class Notebook {
  readonly #notes = new Map<string, unknown>();
  readonly #inTurn = pLimit(1);

  private constructor(
    private readonly topic: string,
    private readonly producer: Producer,
    private readonly news: ReturnType<typeof newsOf>,
  ) {}

  static async open(cluster: Cluster, producer: Producer, topic: string): Promise<Notebook> {
    await ensureTopics(cluster, "notebook", [topic]);
    const notebook = new Notebook(topic, producer, newsOf(cluster, topic));
    await notebook.#catchUp();
    return notebook;
  }

  /** The values whose names begin with `kind/`. */
  all<T>(kind: string): T[] {
    return this.#named<T>(kind).map(([, value]) => value);
  }

  async put(notes: readonly Note[]): Promise<void> {
    await this.#append(notes);
    for (const [name, value] of notes) this.#notes.set(name, value);
  }

  /** Of all that any process has proposed, the first with the highest revision. */
  async standing<T extends Revised>(kind: string): Promise<T | null> {
    await this.#catchUp();
    return this.#ranked<T>(kind)[0]?.[1] ?? null;
  }

  /** Each has a name of its own, so that compaction cannot put a later one in its place. */
  async propose(kind: string, value: Revised): Promise<void> {
    const beaten = this.#ranked(kind).slice(1);
    await this.#append([[`${kind}/${randomUUID()}`, value], ...beaten.map(([name]): Note => [name, null])]);
  }

  #named<T>(kind: string): Note<T>[] {
    return [...this.#notes].filter(([name]) => name.startsWith(`${kind}/`)) as Note<T>[];
  }

  #ranked<T extends Revised>(kind: string): Note<T>[] {
    return this.#named<T>(kind).sort(([, a], [, b]) => (b.revision ?? 0) - (a.revision ?? 0));
  }

  #catchUp(): Promise<void> {
    return this.#inTurn(async () => {
      for await (const messages of this.news()) {
        for (const [name, value] of messages.map(({ text }): Note => JSON.parse(text))) {
          if (value === null) this.#notes.delete(name);
          else this.#notes.set(name, value);
        }
      }
    });
  }

  async #append(notes: readonly Note[]): Promise<void> {
    if (notes.length === 0) return;
    const messages = notes.map((note) => ({
      key: note[0],
      value: JSON.stringify(note),
      header: "{}",
      timeMs: Date.now(),
    }));
    const { tooLarge } = await this.producer.send([{ topic: this.topic, messages }]);
    if (tooLarge.length > 0) throw tooLargeFor(this.topic);
  }
}

export function tooLargeFor(topic: string): ServerError {
  return new ServerError(`A message is too large for the topic ${topic}: raise its max.message.bytes`);
}
