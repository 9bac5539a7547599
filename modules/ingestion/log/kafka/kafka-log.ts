import { isDeepStrictEqual } from "node:util";
import { ServerError } from "../../../links/mod.ts";
import { BadBody } from "../../bodies/body.ts";
import type { Entry, Log, LogReader, Position } from "../log.ts";
import type { Outlet } from "../outlet.ts";
import type { Seat, ShardedLog } from "../shards.ts";
import { Producer } from "./client/producer.ts";
import type { Span } from "./client/queue.ts";
import { Cursors } from "./cursors.ts";
import { Echoes } from "./echoes.ts";
import { headerOf, recordMessages, rejectionMessages, withHotKeysSpread } from "./messages.ts";
import type { Revised } from "./notebook.ts";
import { KafkaOutlet } from "./outlet.ts";
import { KafkaReader } from "./reader.ts";
import { KafkaShards } from "./shards.ts";
import { type KafkaLogOptions, type KafkaLogParts, start } from "./start.ts";

/** How soon new topics and partitions are found. */
const REFRESH_MS = 2000;
const PREFETCH_BYTES_MAX = { main: 8 * 2 ** 20, follower: 2 ** 20 };

/** Kafka as the log: the sources' topics, which others write to as well, and one of Freshet's own. */
export class KafkaLog extends KafkaReader implements Log {
  readonly keyed = true;
  #committed: Position = {};

  private constructor(
    private readonly kafka: KafkaLogParts,
    private readonly producer: Producer,
    private readonly echoes: Echoes,
    private readonly unordered: readonly string[],
  ) {
    super(kafka, new Cursors(null, echoes), PREFETCH_BYTES_MAX.main);
    const timer = setInterval(() => this.#refresh(), REFRESH_MS);
    kafka.opened.defer(() => clearInterval(timer));
    kafka.staying.catch((error: unknown) => this.fail(error));
  }

  static async open(options: KafkaLogOptions): Promise<KafkaLog> {
    const kafka = await start(options);
    const producer = new Producer(kafka.cluster, kafka.cluster.attempt);
    kafka.opened.defer(() => producer.close());
    return new KafkaLog(kafka, producer, new Echoes(producer), options.unordered ?? []);
  }

  /** Namespaces share the sources' topics, but each has some of its own. */
  get id(): string {
    return `${this.kafka.cluster.metadata.clusterId}/${this.kafka.subscription.namespace}`;
  }

  async append(entry: Entry): Promise<Position> {
    const { catalog } = this.kafka;
    const position: Record<string, number> = {};
    this.echoes.underWay++;
    try {
      const { spans, isInOrder } = await this.#write(entry);
      for (const span of spans) {
        const key = catalog.keyOf(span);
        const partition = catalog.partitions.get(key);
        position[key] = span.end;
        if (partition) partition.knownEnd = Math.max(partition.knownEnd, span.end);
      }
      // A group's shards read for themselves, so nobody would take the echo.
      if (spans.length > 0 && !this.kafka.membership.isShared)
        this.echoes.add(isInOrder ? entry : null, new Map(spans.map((span) => [catalog.keyOf(span), span])));
      return position;
    } finally {
      this.echoes.underWay--;
      this.announce(position);
    }
  }

  async follow(source: string | null): Promise<LogReader> {
    return new KafkaReader(this.kafka, new Cursors(source), PREFETCH_BYTES_MAX.follower);
  }

  /** Only for Kafka's own tools: Freshet goes by the positions that it stores with its state. */
  override async release(before: Position): Promise<void> {
    const { cluster, catalog, membership } = this.kafka;
    if (cluster.link.outage || isDeepStrictEqual(before, this.#committed)) return;
    const offsets = catalog.read.flatMap((partition) => {
      const offset = before[partition.key];
      return offset === undefined ? [] : { ...partition, offset };
    });
    if (offsets.length > 0) await membership.commit(offsets);
    this.#committed = before;
  }

  /** A JSON value that lasts as long as the log. Of several writes of one revision, the first stands. */
  note<T extends Revised>(kind: string): { read(): Promise<T | null>; write(value: T): Promise<void> } {
    const { notebook } = this.kafka;
    return { read: () => notebook.standing<T>(kind), write: (value) => notebook.propose(kind, value) };
  }

  get seat(): Seat {
    return this.kafka.membership;
  }

  /** Creates a generation's topics. A null `source` is all of them. */
  shard(generation: string, count: number, source: string | null): Promise<ShardedLog> {
    return KafkaShards.open(this.kafka, { generation, count, source });
  }

  /** Deletes a generation's topics. It is safe to repeat. */
  unshard(generation: string): Promise<void> {
    return KafkaShards.drop(this.kafka, generation);
  }

  /** Creates the topics for these tables. It closes with the log. */
  openOutlet(tables: readonly string[]): Promise<Outlet> {
    const { cluster, subscription, opened } = this.kafka;
    const producer = opened.adopt(new Producer(cluster, cluster.persist), (it) => it.close());
    return cluster.link.connect(() => KafkaOutlet.open(cluster, producer, subscription, tables));
  }

  override async close(): Promise<void> {
    await super.close();
    await this.kafka.opened.disposeAsync();
  }

  async #write(entry: Entry): Promise<{ spans: Span[]; isInOrder: boolean }> {
    const { subscription, notices } = this.kafka;
    const { aside } = subscription;
    const spreads = this.kafka.membership.isShared && this.unordered.includes(entry.source);
    const topic = subscription.written.get(entry.source) ?? aside;
    const { spans, tooLarge } = await this.producer.send([
      { topic, messages: recordMessages(spreads ? withHotKeysSpread(entry) : entry) },
      { topic: aside, messages: rejectionMessages(entry) },
    ]);
    if (tooLarge.length === 0) return { spans, isInOrder: true };

    const messages = tooLarge.map((message) => ({ ...message, header: message.header ?? headerOf(entry) }));
    const again = await this.producer.send([{ topic: aside, messages }]);
    const [refused] = again.tooLarge;
    if (refused) {
      throw new BadBody(
        `A record of ${refused.value?.length} characters is too large for the topics ${topic} and ${aside}, though the others were stored: ` +
          "raise max.message.bytes of either, and send it again",
      );
    }
    notices.warn(
      `${topic} refused ${messages.length} of the records as too large. They are kept in ${aside}, ` +
        "where its other consumers miss them: raise its max.message.bytes",
    );
    return { spans: [...spans, ...again.spans], isInOrder: false };
  }

  /** Not `cluster.attempt`, as this is also how the end of an outage is noticed. */
  async #refresh(): Promise<void> {
    const { cluster, catalog } = this.kafka;
    try {
      await cluster.link.attempt(() => cluster.steadily(() => catalog.refresh()));
    } catch (error) {
      if (error instanceof ServerError) this.fail(error);
    }
  }
}
