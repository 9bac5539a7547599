import { isDeepStrictEqual } from "node:util";
import { reasonOf, ServerError } from "../../../links/mod.ts";
import { BadBody } from "../../bodies/body.ts";
import type { Entry, Log, LogReader, Position } from "../log.ts";
import type { Outlet } from "../outlet.ts";
import { Catalog } from "./catalog.ts";
import { Cluster, type ClusterOptions } from "./client/cluster.ts";
import { Unreachable } from "./client/errors.ts";
import { Producer } from "./client/producer.ts";
import type { Span } from "./client/queue.ts";
import { ensureTopics, RETRIES_AT_START, refuseCompacted } from "./client/topics.ts";
import { Echoes } from "./echoes.ts";
import { Losses } from "./losses.ts";
import { Membership } from "./membership.ts";
import { headerOf, recordMessages, rejectionMessages } from "./messages.ts";
import { Notebook } from "./notebook.ts";
import { KafkaOutlet } from "./outlet.ts";
import { KafkaReader, type ReaderParts } from "./reader.ts";
import { Subscription, type SubscriptionOptions } from "./subscription.ts";

/** How soon new topics and partitions are found. */
const REFRESH_MS = 2000;
const PREFETCH_BYTES_MAX = { main: 8 * 2 ** 20, follower: 2 ** 20 };

export interface KafkaLogOptions extends Omit<ClusterOptions, "clientId">, SubscriptionOptions {
  /** The same for each start from one data folder. */
  readonly instanceId: string;
  /** As a `LogGap` asks for them. */
  readonly acceptedLosses: readonly string[];
}

interface KafkaLogParts extends Omit<ReaderParts, "prefetchBytesMax" | "source" | "echoes"> {
  readonly subscription: Subscription;
  readonly membership: Membership;
  /** Closes all these. */
  readonly opened: AsyncDisposableStack;
}

/** Kafka as the log: the sources' topics, which others write to as well, and one of Freshet's own. */
export class KafkaLog extends KafkaReader implements Log {
  readonly keyed = true;
  #committed: Position = {};

  private constructor(
    private readonly kafka: KafkaLogParts,
    private readonly producer: Producer,
    private readonly echoes: Echoes,
  ) {
    super({ ...kafka, echoes, source: null, prefetchBytesMax: PREFETCH_BYTES_MAX.main });
  }

  static async open(options: KafkaLogOptions): Promise<KafkaLog> {
    const { notices } = options.links;
    const subscription = new Subscription(options);
    await using opened = new AsyncDisposableStack();
    const cluster = opened.adopt(new Cluster({ ...options, clientId: options.namespace }), (it) =>
      it.close(),
    );
    cluster.watched = subscription.patterns.length > 0 ? null : new Set([subscription.notes]);
    const producerOf = (retrying: Cluster["attempt"]): Producer =>
      opened.adopt(new Producer(cluster, retrying), (it) => it.close());
    let catalog: Catalog | undefined;
    let log: KafkaLog | undefined;
    const membership = new Membership(cluster, {
      group: options.namespace,
      instanceId: options.instanceId,
      partitions: () => [...(catalog?.partitions.values() ?? [])].filter(({ isRead }) => isRead),
      onLost: (error) => log?.fail(error),
    });
    opened.defer(() => membership.leave());

    await cluster.link.connect(() => cluster.refresh().catch((error: unknown) => explain(error, options)));
    return await cluster.link.connect(async () => {
      await membership.join();
      membership.stay();
      await ensureTopics(cluster, "log", [...subscription.named.keys(), subscription.aside]);
      await refuseCompacted(cluster, [...subscription.written.values()]);
      const noting = producerOf((work) => cluster.steadily(work, RETRIES_AT_START));
      const notebook = await Notebook.open(cluster, noting, subscription.notes);
      catalog = new Catalog(cluster, subscription, notebook, notices);
      await catalog.refresh();
      const { topics } = cluster.metadata;
      for (const { text, pattern } of subscription.patterns) {
        if (!topics.keys().some((topic) => pattern.test(topic) && catalog?.wants(topic)))
          notices.info(`No topic matches ${text} (FRESHET_KAFKA_TOPICS) yet`);
      }

      const losses = new Losses(notebook, options.acceptedLosses, notices);
      const producer = producerOf(cluster.attempt);
      const parts = { cluster, catalog, losses, notices, subscription, membership };
      log = new KafkaLog({ ...parts, opened: opened.move() }, producer, new Echoes(producer));
      log.#keepRefreshing();
      return log;
    });
  }

  /** The cluster's. */
  get id(): string {
    return this.kafka.cluster.metadata.clusterId;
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
      if (spans.length > 0)
        this.echoes.add(isInOrder ? entry : null, new Map(spans.map((span) => [catalog.keyOf(span), span])));
      return position;
    } finally {
      this.echoes.underWay--;
      this.announce(position);
    }
  }

  async follow(source: string): Promise<LogReader> {
    return new KafkaReader({ ...this.kafka, source, prefetchBytesMax: PREFETCH_BYTES_MAX.follower });
  }

  /** Only for Kafka's own tools: Freshet goes by the positions that it stores with its state. */
  override async release(before: Position = {}): Promise<void> {
    const { cluster, catalog, membership } = this.kafka;
    if (cluster.link.outage || isDeepStrictEqual(before, this.#committed)) return;
    const offsets = [...catalog.partitions.values()].flatMap((partition) => {
      const offset = before[partition.key];
      return offset === undefined || !partition.isRead ? [] : { ...partition, offset };
    });
    if (offsets.length > 0) await membership.commit(offsets);
    this.#committed = before;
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
    const topic = subscription.written.get(entry.source) ?? aside;
    const { spans, tooLarge } = await this.producer.send([
      { topic, messages: recordMessages(entry) },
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
      `${messages.length} records were too large for ${topic} and are in ${aside}, where its other consumers miss them: raise its max.message.bytes`,
    );
    return { spans: [...spans, ...again.spans], isInOrder: false };
  }

  #keepRefreshing(): void {
    const { cluster, catalog, opened } = this.kafka;
    const refresh = (): Promise<void> =>
      cluster.link
        .attempt(() => cluster.steadily(() => catalog.refresh()))
        .catch((error: unknown) => {
          if (error instanceof ServerError) this.fail(error);
        });
    const timer = setInterval(refresh, REFRESH_MS);
    opened.defer(() => clearInterval(timer));
  }
}

/** A listener that expects TLS or SASL only hangs up. */
function explain(error: unknown, { tls, sasl }: KafkaLogOptions): never {
  const reason = reasonOf(error);
  if (!(error instanceof Unreachable) || /ECONNREFUSED|ENOTFOUND|EAI_AGAIN/.test(reason)) throw error;
  if (/SASL/.test(reason))
    throw new Error(`${reason}. Check FRESHET_KAFKA_USERNAME, FRESHET_KAFKA_PASSWORD and FRESHET_KAFKA_SASL`);
  if (/cert/i.test(reason))
    throw new Error(`${reason}. Check FRESHET_KAFKA_CA_FILE and FRESHET_KAFKA_CERT_FILE`);
  const [withTls, withSasl] = [tls, sasl].map((used) => (used ? "with" : "without"));
  throw new Error(
    `${reason}. Check that this listener is one ${withTls} TLS (FRESHET_KAFKA_TLS) and ${withSasl} SASL (FRESHET_KAFKA_USERNAME)`,
  );
}
