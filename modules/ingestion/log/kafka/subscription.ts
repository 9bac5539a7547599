import { ServerError } from "../../../links/mod.ts";

/** The topics that shops which follow gmall already have. */
const USUAL_TOPICS = new Map([
  ["applog", "ODS_BASE_LOG"],
  ["cdc", "ODS_BASE_DB"],
]);

/** Kafka's own topics, and those that any Freshet keeps or publishes. */
const INTERNAL = /^__|^[a-z0-9_-]+\.(_aside$|_notes$|_batches$|_shuffle\.|_journal\.|(dwd|dim|dws)_\w+$)/;

/** Stands for the source of a topic that shards send their parcels to. No source has such a name. */
export const PARCELS = "(parcels)";

export interface SubscriptionOptions {
  readonly namespace: string;
  readonly sources: readonly string[];
  /** Every table of the model, as any of them may have been published. */
  readonly tables: readonly string[];
  /** Sources with a topic or a pattern each. */
  readonly topics: readonly (readonly [source: string, topic: string])[];
}

export const isTopicName = (text: string): boolean => /^[\w.-]{1,249}$/.test(text);

/** As in Kafka's tools, a regular expression for the whole name. A `*` after a letter, digit, `_` or `-` is any text. */
export const patternOf = (text: string): RegExp =>
  new RegExp(`^(?:${text.replace(/(?<=^|(?<!\\)[\w-])\*/g, ".*")})$`);

/** Which topics are read as which source, and what Freshet's own are called. */
export class Subscription {
  readonly namespace: string;
  /** Rejections, and records that are too large for their source's topic. */
  readonly aside: string;
  readonly notes: string;
  readonly batches: string;
  /** By source, the topic that ingestion writes to. */
  readonly written = new Map<string, string>();
  /** By topic, its source. */
  readonly named = new Map<string, string>();
  readonly patterns: { readonly source: string; readonly text: string; readonly pattern: RegExp }[] = [];
  readonly #own: ReadonlySet<string>;

  constructor({ namespace, sources, tables, topics }: SubscriptionOptions) {
    this.namespace = namespace;
    this.aside = this.ownTopic("_aside");
    this.notes = this.ownTopic("_notes");
    this.batches = this.ownTopic("_batches");
    this.#own = new Set([
      this.aside,
      this.notes,
      this.batches,
      ...tables.map((table) => this.ownTopic(table)),
    ]);
    for (const [source, text] of topics) {
      if (!sources.includes(source))
        throw mistake(`names the source ${source}, but the model has ${sources.join(" and ")}`);
      if (isTopicName(text)) this.#name(source, text);
      else this.patterns.push({ source, text, pattern: patternOf(text) });
    }
    for (const source of sources.filter((source) => !this.written.has(source)))
      this.#name(source, USUAL_TOPICS.get(source) ?? this.ownTopic(`ods.${source}`));
  }

  ownTopic(name: string): string {
    return `${this.namespace}.${name}`;
  }

  /** Null for the topic whose messages each name their source, and undefined for one that is not read. */
  sourceOf(topic: string): string | null | undefined {
    if (topic === this.aside) return null;
    if (topic.startsWith(this.ownTopic("_shuffle."))) return PARCELS;
    if (this.named.has(topic)) return this.named.get(topic);
    if (INTERNAL.test(topic) || this.#own.has(topic)) return undefined;
    return this.patterns.find(({ pattern }) => pattern.test(topic))?.source;
  }

  #name(source: string, topic: string): void {
    if (this.#own.has(topic)) throw mistake(`names ${topic}, which is Freshet's own`);
    const first = this.named.getOrInsert(topic, source);
    if (first !== source)
      throw mistake(`gives ${topic} to both ${first} and ${source}: each needs its own topic`);
    this.written.getOrInsert(source, topic);
  }
}

const mistake = (what: string): ServerError => new ServerError(`FRESHET_KAFKA_TOPICS ${what}`);
