import type { Outlet, Publication } from "../outlet.ts";
import type { Cluster } from "./client/cluster.ts";
import type { Producer } from "./client/producer.ts";
import { ensureTopics } from "./client/topics.ts";
import { Notebook, tooLargeFor } from "./notebook.ts";
import type { Subscription } from "./subscription.ts";
import { newsOf } from "./whole-topic.ts";

/** A compacted topic for each table. Its producer tries until it is done, so no row is left out or overtaken. */
export class KafkaOutlet implements Outlet {
  private constructor(
    private readonly cluster: Cluster,
    private readonly producer: Producer,
    private readonly subscription: Subscription,
    private readonly notebook: Notebook,
  ) {}

  static async open(
    cluster: Cluster,
    producer: Producer,
    subscription: Subscription,
    tables: readonly string[],
  ): Promise<KafkaOutlet> {
    await ensureTopics(
      cluster,
      "table",
      tables.map((table) => subscription.ownTopic(table)),
    );
    return new KafkaOutlet(
      cluster,
      producer,
      subscription,
      await Notebook.open(cluster, producer, subscription.batches),
    );
  }

  published(table: string): () => AsyncGenerator<Publication["rows"]> {
    const news = newsOf(this.cluster, this.subscription.ownTopic(table));
    return async function* () {
      for await (const messages of news())
        yield messages.map(({ key = "", text }) => ({ key, value: text || null }));
    };
  }

  notes<T>(): T[] {
    return this.notebook.all("batch");
  }

  note(slot: number, value: unknown): Promise<void> {
    return this.notebook.put([[`batch/${slot}`, value]]);
  }

  async publish(publications: readonly Publication[]): Promise<void> {
    const timeMs = Date.now();
    const parcels = publications.map(({ table, rows }) => ({
      topic: this.subscription.ownTopic(table),
      messages: rows.map(({ key, value }) => ({ key, value, header: null, timeMs })),
    }));
    const [refused] = (await this.producer.send(parcels)).tooLarge;
    const parcel = parcels.find(({ messages }) => messages.some((message) => message === refused));
    if (parcel) throw tooLargeFor(parcel.topic);
  }
}
