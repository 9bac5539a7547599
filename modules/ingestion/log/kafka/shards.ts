import { Lost } from "../../../links/mod.ts";
import type { LogReader, Position, ReadLimits, Run } from "../log.ts";
import type { Parcel, ShardedLog, Tape } from "../shards.ts";
import { MISSING_PATIENCE_MS, type Partition, topicOf } from "./catalog.ts";
import { leaderless, nameOf } from "./client/cluster.ts";
import { Producer, type Shipment } from "./client/producer.ts";
import type { Span } from "./client/queue.ts";
import { deleteTopics, ensureTopics } from "./client/topics.ts";
import { Cursors } from "./cursors.ts";
import type { Gap, Loss } from "./losses.ts";
import { tooLargeFor } from "./notebook.ts";
import { KafkaReader } from "./reader.ts";
import type { KafkaLogParts } from "./start.ts";
import { PARCELS } from "./subscription.ts";
import { restOf } from "./whole-topic.ts";
import type { Outgoing } from "./wire/write-batch.ts";

const PREFETCH_BYTES_MAX = 2 ** 20;

const topicsOf = (
  { subscription }: KafkaLogParts,
  generation: string,
): [shuffle: string, journal: string] => [
  subscription.ownTopic(`_shuffle.${generation}`),
  subscription.ownTopic(`_journal.${generation}`),
];

const lossIn = (topic: string): Lost => new Lost(`Kafka has lost records of Freshet's own topic ${topic}`);

export interface ShardsOptions {
  readonly generation: string;
  readonly count: number;
  readonly source: string | null;
}

/** Two topics with a partition for each shard: one of parcels, and one of tapes. */
export class KafkaShards implements ShardedLog {
  identity = "";
  readonly #shuffle: string;
  readonly #journal: string;
  /** Apart, so that a tape never waits behind parcels. */
  readonly #producers: Readonly<Record<"parcels" | "tapes", Producer>>;
  #missingSinceMs: number | null = null;

  private constructor(
    private readonly kafka: KafkaLogParts,
    private readonly options: ShardsOptions,
  ) {
    [this.#shuffle, this.#journal] = topicsOf(kafka, options.generation);
    this.#producers = {
      parcels: new Producer(kafka.cluster, this.#persist),
      tapes: new Producer(kafka.cluster, this.#persist),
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
    shards.identity = shards.#topics.map((topic) => cluster.metadata.topics.get(topic)?.id).join();
    return shards;
  }

  static drop(kafka: KafkaLogParts, generation: string): Promise<void> {
    return kafka.cluster.persist(() => deleteTopics(kafka.cluster, topicsOf(kafka, generation)));
  }

  readerFor(shard: number): LogReader {
    const { count, source } = this.options;
    const takes = ({ topic, partition, source }: Partition): boolean =>
      partition % count === shard && (source !== PARCELS || topic === this.#shuffle);
    const { losses } = this.kafka;
    // An operator may do without some input, but the shards would disagree for good without their parcels.
    const cover = async (gaps: readonly Gap[], whole: boolean): Promise<Loss[]> => {
      if (gaps.some(({ key }) => topicOf(key) === this.#shuffle)) throw lossIn(this.#shuffle);
      return losses.cover(gaps, whole);
    };
    const parts = { ...this.kafka, losses: { cover, isPast: losses.isPast.bind(losses) } };
    return new ShardReader(parts, new Cursors(source, undefined, takes), PREFETCH_BYTES_MAX);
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
        (await this.#persist(() => cluster.offsets([place], "latest"))).get(nameOf(place)) ?? 0,
      read: async (from, to) => {
        const batches = await this.#persist(() => Array.fromAsync(restOf(cluster, place, from)));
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
    const { catalog } = this.kafka;
    const partitions = [...catalog.partitions.values()].filter(({ topic }) => topic === this.#shuffle);
    await this.#persist(() => catalog.measure(partitions));
    return Object.fromEntries(partitions.map(({ key, knownEnd }) => [key, knownEnd]));
  }

  withoutParcels(position: Position): Position {
    return Object.fromEntries(Object.entries(position).filter(([key]) => !key.startsWith(this.#shuffle)));
  }

  drop(): Promise<void> {
    return KafkaShards.drop(this.kafka, this.options.generation);
  }

  close(): void {
    for (const producer of Object.values(this.#producers)) producer.close();
  }

  get #topics(): string[] {
    return this.options.count > 1 ? [this.#journal, this.#shuffle] : [this.#journal];
  }

  /** It waits for a broker that is down, but not for a topic that is gone. */
  readonly #persist = <T>(work: () => Promise<T>): Promise<T> => {
    const { cluster } = this.kafka;
    return cluster.persist(() => {
      const ids = this.identity.split(",");
      const gone = this.#topics.find((topic, at) => {
        const found = cluster.metadata.topics.get(topic);
        return !found || (found.id ?? "") !== ids[at];
      });
      this.#missingSinceMs = gone ? (this.#missingSinceMs ?? Date.now()) : null;
      if (!gone) return work();
      if (Date.now() - Number(this.#missingSinceMs) > MISSING_PATIENCE_MS) throw lossIn(gone);
      throw leaderless([{ topic: gone, partition: 0 }]);
    });
  };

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
    const shortened = Object.keys(run.began ?? {}).find(
      (key) => this.parts.catalog.partitions.get(key)?.source === PARCELS,
    );
    if (shortened) throw lossIn(topicOf(shortened));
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
