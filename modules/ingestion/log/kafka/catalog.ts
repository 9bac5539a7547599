import type { Notices } from "../../../links/mod.ts";
import { type Cluster, nameOf, type TopicPartition } from "./client/cluster.ts";
import { inRounds } from "./client/rounds.ts";
import type { Notebook } from "./notebook.ts";
import { PARCELS, type Subscription } from "./subscription.ts";

/** A broker may hear of a new topic after the others, so one that is missing is not yet deleted. */
export const MISSING_PATIENCE_MS = 2000;

export interface Partition extends TopicPartition {
  /** Its name in a position: `topic/2`, or `topic~1/2` once the topic has been made again, as offsets then start over. */
  readonly key: string;
  readonly topicId: string | null;
  /** Null if each message names its own. */
  readonly source: string | null;
  /** False once the settings no longer name it. A replay may still need it. */
  readonly isRead: boolean;
  /** Its end, as last heard of. */
  knownEnd: number;
}

/** A topic that has been read. */
interface TopicNote {
  readonly topic: string;
  readonly id: string | null;
  readonly source: string | null;
  readonly remade: number;
}

export const topicOf = (key: string): string => key.replace(/(~\d+)?\/\d+$/, "");

/** The partitions of the log, as topics come, grow and go. */
export class Catalog {
  /** By key. It is replaced when it changes. */
  partitions: ReadonlyMap<string, Partition> = new Map();
  readonly listeners = new Set<() => void>();
  readonly #topics: Map<string, TopicNote>;
  readonly #missingSinceMs = new Map<string, number>();
  readonly #inRound = inRounds((remade: (string | null)[]) => this.#update(remade));

  constructor(
    private readonly cluster: Cluster,
    private readonly subscription: Subscription,
    private readonly notebook: Notebook,
    private readonly notices: Notices,
  ) {
    this.#topics = new Map(notebook.all<TopicNote>("topic").map((note) => [note.topic, note]));
    for (const topic of this.#topics.keys()) cluster.watched?.add(topic);
  }

  get read(): Partition[] {
    return [...this.partitions.values()].filter(({ isRead, source }) => isRead && source !== PARCELS);
  }

  refresh(): Promise<void> {
    return this.#inRound(null);
  }

  /** Takes a topic that has lost its last records for a new one, to be read from its start. */
  startOver(topic: string): Promise<void> {
    return this.#inRound(topic);
  }

  wants(topic: string): boolean {
    return this.subscription.sourceOf(topic) !== undefined;
  }

  keyOf({ topic, partition }: TopicPartition): string {
    const remade = this.#topics.get(topic)?.remade;
    return nameOf({ topic: remade ? `${topic}~${remade}` : topic, partition });
  }

  /** Asks for the ends of these partitions. Records of open transactions are not yet acknowledged. */
  async measure(partitions: readonly Partition[]): Promise<void> {
    const ends = await this.cluster.offsets(partitions, "stable");
    for (const partition of partitions)
      partition.knownEnd = Math.max(partition.knownEnd, ends.get(nameOf(partition)) ?? 0);
  }

  async #update(remade: readonly (string | null)[]): Promise<void> {
    await this.cluster.refresh();
    const { topics } = this.cluster.metadata;
    const changed = [...topics].flatMap(
      ([topic, { id }]) => this.#noteFor(topic, id, remade.includes(topic)) ?? [],
    );
    await this.notebook.put(changed.map((note) => [`topic/${note.topic}`, note]));
    for (const note of changed) {
      if (note.remade > (this.#topics.get(note.topic)?.remade ?? 0))
        this.notices.warn(`The topic ${note.topic} is not the one that was read before`);
      this.#topics.set(note.topic, note);
    }

    const partitions = new Map<string, Partition>();
    for (const { topic, id: topicId, source } of this.#topics.values()) {
      const isRead = this.wants(topic);
      for (const partition of topics.get(topic)?.leaders.keys() ?? []) {
        const key = this.keyOf({ topic, partition });
        partitions.set(
          key,
          this.partitions.get(key) ?? { key, topic, partition, topicId, source, isRead, knownEnd: 0 },
        );
        this.#missingSinceMs.delete(key);
      }
    }
    for (const [key, partition] of this.partitions) {
      if (partitions.has(key) || key !== this.keyOf(partition)) continue;
      if (Date.now() - this.#missingSinceMs.getOrInsert(key, Date.now()) < MISSING_PATIENCE_MS)
        partitions.set(key, partition);
    }
    if (
      partitions.size === this.partitions.size &&
      partitions.keys().every((key) => this.partitions.has(key))
    )
      return;
    this.partitions = partitions;
    for (const listener of this.listeners) listener();
  }

  /** Null if what is noted of the topic still holds. */
  #noteFor(topic: string, id: string | null, startsOver: boolean): TopicNote | null {
    const known = this.#topics.get(topic);
    const wanted = this.subscription.sourceOf(topic);
    const source = wanted === undefined ? known?.source : wanted;
    if (source === undefined) return null;
    if (!known) return { topic, id, source, remade: 0 };
    const isAnother = startsOver || (id !== null && known.id !== null && id !== known.id);
    if (!isAnother && source === known.source && (id === null || id === known.id)) return null;
    return { topic, id, source, remade: known.remade + Number(isAnother) };
  }
}
