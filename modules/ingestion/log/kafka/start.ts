import { reasonOf } from "../../../links/mod.ts";
import type { AuditParts } from "./audit.ts";
import { Catalog } from "./catalog.ts";
import { Cluster, type ClusterOptions } from "./client/cluster.ts";
import { Unreachable } from "./client/errors.ts";
import { Producer } from "./client/producer.ts";
import { ensureTopics, RETRIES_AT_START, refuseCompacted } from "./client/topics.ts";
import { Losses } from "./losses.ts";
import { Membership, type MembershipOptions } from "./membership.ts";
import { Notebook } from "./notebook.ts";
import { Subscription, type SubscriptionOptions } from "./subscription.ts";

export interface KafkaLogOptions
  extends Omit<ClusterOptions, "clientId">,
    SubscriptionOptions,
    Omit<MembershipOptions, "group"> {
  /** The sources whose records may be read in any order. */
  readonly unordered?: readonly string[];
  /** As a `LogGap` asks for them. */
  readonly acceptedLosses: readonly string[];
}

export interface KafkaLogParts extends AuditParts {
  readonly subscription: Subscription;
  readonly membership: Membership;
  readonly notebook: Notebook;
  /** Rejects if the namespace is lost. */
  readonly staying: Promise<void>;
  /** Closes all these. */
  readonly opened: AsyncDisposableStack;
}

/** Connects, takes the namespace, and only then creates or writes anything. */
export async function start(options: KafkaLogOptions): Promise<KafkaLogParts> {
  const {
    namespace,
    instanceId,
    sharing,
    links: { notices },
  } = options;
  const subscription = new Subscription(options);
  await using opened = new AsyncDisposableStack();
  const cluster = new Cluster({ ...options, clientId: namespace });
  const membership = new Membership(cluster, { group: namespace, instanceId, sharing });
  const noting = new Producer(cluster, (work) => cluster.steadily(work, RETRIES_AT_START));
  opened.defer(async () => {
    await membership.leave();
    noting.close();
    cluster.close();
  });
  cluster.watched = subscription.patterns.length > 0 ? null : new Set([subscription.notes]);

  return await cluster.link.connect(async () => {
    await cluster.refresh().catch((error: unknown) => explain(error, options));
    await membership.join();
    const staying = membership.stay();
    staying.catch(() => {});
    await ensureTopics(cluster, "log", [...subscription.named.keys(), subscription.aside], sharing?.shards);
    await refuseCompacted(cluster, [...subscription.written.values()]);
    const notebook = await Notebook.open(cluster, noting, subscription.notes);
    const catalog = new Catalog(cluster, subscription, notebook, notices);
    await catalog.refresh();
    membership.partitions = () => catalog.read;
    for (const { text, pattern } of subscription.patterns) {
      if (!catalog.read.some(({ topic, source }) => source !== null && pattern.test(topic)))
        notices.info(`No topic matches ${text} (FRESHET_KAFKA_TOPICS) yet`);
    }
    const losses = new Losses(notebook, options.acceptedLosses, notices);
    return {
      cluster,
      catalog,
      losses,
      notices,
      subscription,
      membership,
      notebook,
      staying,
      opened: opened.move(),
    };
  });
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
