import type { LogReader, Position, ReadLimits, Run } from "../log.ts";
import type { Parcel, ShardedLog, Tape } from "../shards.ts";
import type { Partition } from "./catalog.ts";
import { nameOf } from "./client/cluster.ts";
import { Producer, type Shipment } from "./client/producer.ts";
import type { Span } from "./client/queue.ts";
import { deleteTopics, ensureTopics } from "./client/topics.ts";
import { Cursors } from "./cursors.ts";
import { tooLargeFor } from "./notebook.ts";
import { KafkaReader } from "./reader.ts";
import type { KafkaLogParts } from "./start.ts";
import { PARCELS } from "./subscription.ts";
import { restOf } from "./whole-topic.ts";
import type { Outgoing } from "./wire/write-batch.ts";

const PREFETCH_BYTES_MAX = 2 ** 20;

export interface ShardsOptions {
  readonly generation: string;
  readonly count: number;
  readonly source: string | null;
}

/** Two topics with a partition for each shard: one of parcels, and one of tapes. */
export class KafkaShards implements ShardedLog {
  readonly #shuffle: string;
  readonly #journal: string;
  /** Apart, so that a tape never waits behind parcels. */
  readonly #producers: Readonly<Record<"parcels" | "tapes", Producer>>;

  private constructor(
    private readonly kafka: KafkaLogParts,
    private readonly options: ShardsOptions,
  ) {
    const { cluster, subscription } = kafka;
    this.#shuffle = subscription.ownTopic(`_shuffle.${options.generation}`);
    this.#journal = subscription.ownTopic(`_journal.${options.generation}`);
    this.#producers = {
      parcels: new Producer(cluster, cluster.persist),
      tapes: new Producer(cluster, cluster.persist),
    };
  }

  static async open(kafka: KafkaLogParts, options: ShardsOptions): Promise<KafkaShards> {
    const { cluster, catalog } = kafka;
    const shards = new KafkaShards(kafka, options);
    await cluster.persist(async () => {
      await ensureTopics(cluster, "tape", [shards.#journal], options.count);
      if (options.count > 1) await ensureTopics(cluster, "log", [shards.#shuffle], options.count);
      await catalog.refresh();
    });
    return shards;
  }

  readerFor(shard: number): LogReader {
    const { count, source } = this.options;
    const takes = ({ topic, partition, source }: Partition): boolean =>
      partition % count === shard && (source !== PARCELS || topic === this.#shuffle);
    return new ShardReader(this.kafka, new Cursors(source, undefined, takes), PREFETCH_BYTES_MAX);
  }

  tapeOf(partition: number): Tape {
    const { cluster } = this.kafka;
    const place = { topic: this.#journal, partition };
    return {
      append: async (text) => {
        const [span] = await this.#write("tapes", [{ ...place, messages: [messageOf(text)] }]);
        return (span as Span).first;
      },
      end: async () =>
        (await cluster.persist(() => cluster.offsets([place], "latest"))).get(nameOf(place)) ?? 0,
      read: async (from, to) => {
        const batches = await cluster.persist(() => Array.fromAsync(restOf(cluster, place, from)));
        return batches
          .flat()
          .flatMap(({ line: offset, text }) => (from <= offset && offset < to ? { offset, text } : []));
      },
    };
  }

  async send(parcels: readonly Parcel[]): Promise<Position> {
    const topic = this.#shuffle;
    const shipments = parcels.map(({ to, bytes }) => ({
      topic,
      partition: to,
      messages: [messageOf(bytes)],
    }));
    const spans = await this.#write("parcels", shipments);
    return Object.fromEntries(spans.map((span) => [this.kafka.catalog.keyOf(span), span.end]));
  }

  async parcelsEnd(): Promise<Position> {
    const { cluster, catalog } = this.kafka;
    const partitions = [...catalog.partitions.values()].filter(({ topic }) => topic === this.#shuffle);
    await cluster.persist(() => catalog.measure(partitions));
    return Object.fromEntries(partitions.map(({ key, knownEnd }) => [key, knownEnd]));
  }

  withoutParcels(position: Position): Position {
    return Object.fromEntries(Object.entries(position).filter(([key]) => !key.startsWith(this.#shuffle)));
  }

  drop(): Promise<void> {
    const { cluster } = this.kafka;
    return cluster.persist(() => deleteTopics(cluster, [this.#shuffle, this.#journal]));
  }

  close(): void {
    for (const producer of Object.values(this.#producers)) producer.close();
  }

  async #write(what: "parcels" | "tapes", shipments: readonly Shipment[]): Promise<Span[]> {
    const { spans, tooLarge } = await this.#producers[what].send(shipments);
    if (tooLarge.length > 0) throw tooLargeFor(what === "parcels" ? this.#shuffle : this.#journal);
    return spans;
  }
}

/** Fetches come in any order, and a replay must make the very same parcels. */
class ShardReader extends KafkaReader {
  override async read(from: Position, limits: ReadLimits): Promise<Run> {
    const run = await super.read(from, limits);
    const entries = run.entries.toSorted(
      ({ partition: a = "" }, { partition: b = "" }) => Number(a > b) - Number(a < b),
    );
    return { ...run, entries };
  }
}

const messageOf = (value: string | Uint8Array): Outgoing => ({
  key: null,
  value,
  header: null,
  timeMs: Date.now(),
});
