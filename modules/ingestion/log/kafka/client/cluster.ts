import pRetry from "p-retry";
import { type Link, type Links, ServerError, Unavailable } from "../../../../links/mod.ts";
import { Connections } from "./connections.ts";
import { CODES, check, mayPass, Refusal, Unreachable } from "./errors.ts";
import type { Access, Request } from "./line.ts";
import { type Metadata, metadataFrom } from "./metadata.ts";
import { inRounds } from "./rounds.ts";

/** Enough for a leader to hand over, which is no outage. */
const QUICK_RETRIES = 4;

export interface ClusterOptions extends Access {
  readonly brokers: readonly string[];
  readonly links: Links;
}

export interface TopicPartition {
  readonly topic: string;
  readonly partition: number;
}

interface OffsetsAnswer {
  readonly responses: {
    topic: string;
    partitions: { partition: number; errorCode: number; offset: string }[];
  }[];
}

const OFFSETS = {
  earliest: { timestamp: -2, isolationLevel: 0 },
  /** Past the last record. */
  latest: { timestamp: -1, isolationLevel: 0 },
  /** Where the first open transaction begins, or else the latest. */
  stable: { timestamp: -1, isolationLevel: 1 },
};

export const nameOf = ({ topic, partition }: TopicPartition): string => `${topic}/${partition}`;

/** Partitions as requests list them. */
export function byTopic<P extends TopicPartition, T>(
  all: readonly P[],
  describe: (partition: P) => T,
): { topic: string; partitions: T[] }[] {
  return Array.from(
    Map.groupBy(all, ({ topic }) => topic),
    ([topic, partitions]) => ({ topic, partitions: partitions.map(describe) }),
  );
}

/** The brokers, which of them leads each partition, and how failed calls are tried again. */
export class Cluster {
  readonly link: Link;
  /** The topics that `metadata` covers, or null for all. */
  watched: Set<string> | null = new Set();
  metadata: Metadata = { clusterId: "", controller: undefined, brokers: [], topics: new Map() };
  readonly refresh = inRounds<void, void>(() => this.#refresh());
  readonly #connections: Connections;
  /** The broker that last answered. */
  #contact: string[] = [];

  constructor(private readonly options: ClusterOptions) {
    this.#connections = this.connect();
    this.link = options.links.add({
      server: "Kafka",
      setting: "FRESHET_KAFKA_BROKERS",
      address: options.brokers.join(),
      diagnose: (error) => (mayPass(error) ? "down" : null),
      ping: () => this.refresh(),
    });
  }

  /** The caller closes them. */
  connect(): Connections {
    return new Connections(this.options);
  }

  /** A request that any broker answers at once. */
  ask<T>(request: Request<T>, address = this.#contact[0] ?? ""): Promise<T> {
    return this.#connections.send(address, request);
  }

  /** Tries a few times, each with the leaders as they are then. */
  steadily = <T>(work: () => Promise<T>, retries = QUICK_RETRIES): Promise<T> =>
    pRetry((attempt) => (attempt === 1 ? work() : this.refresh().then(work)), {
      retries,
      minTimeout: 50,
      maxTimeout: 500,
      shouldRetry: ({ error, attemptNumber }) =>
        error instanceof Unreachable ? !error.lasting && attemptNumber <= QUICK_RETRIES : mayPass(error),
    });

  /** Throws `Unavailable` if Kafka is down, and at once if that is known. */
  attempt = <T>(work: () => Promise<T>): Promise<T> => {
    const { outage } = this.link;
    return outage
      ? Promise.reject(new Unavailable(outage.message))
      : this.link.attempt(() => this.steadily(work));
  };

  persist = <T>(work: () => Promise<T>): Promise<T> => this.link.persist(() => this.steadily(work));

  leaderOf({ topic, partition }: TopicPartition): string | undefined {
    return this.metadata.topics.get(topic)?.leaders[partition];
  }

  /** Calls each leader with its partitions, and fails only once all have answered. */
  async withLeaders<P extends TopicPartition>(
    all: readonly P[],
    call: (leader: string, partitions: P[]) => Promise<void>,
  ): Promise<void> {
    const calls = Array.from(
      Map.groupBy(all, (partition) => this.leaderOf(partition)),
      async ([leader, partitions]) => {
        if (leader === undefined) throw leaderless(partitions);
        await call(leader, partitions);
      },
    );
    await Promise.allSettled(calls);
    await Promise.all(calls);
  }

  /** By each partition's `nameOf`. */
  async offsets(all: readonly TopicPartition[], which: keyof typeof OFFSETS): Promise<Map<string, number>> {
    const { timestamp, isolationLevel } = OFFSETS[which];
    const found = new Map<string, number>();
    await this.withLeaders(all, async (leader, led) => {
      const fields = { isolationLevel, topics: byTopic(led, ({ partition }) => ({ partition, timestamp })) };
      const { responses } = await this.ask<OffsetsAnswer>({ name: "ListOffsets", fields }, leader);
      for (const { topic, partitions } of responses) {
        for (const { partition, errorCode, offset } of partitions) {
          const name = nameOf({ topic, partition });
          check(errorCode, `give the offsets of ${name}`);
          found.set(name, Number(offset));
        }
      }
    });
    return found;
  }

  close(): void {
    this.options.links.remove(this.link);
    this.#connections.close();
  }

  async #refresh(): Promise<void> {
    let failure: unknown;
    for (const address of new Set([...this.#contact, ...this.metadata.brokers, ...this.options.brokers])) {
      try {
        return this.#adopt(
          address,
          await metadataFrom(this.#connections, address, [...(this.watched ?? [])]),
        );
      } catch (error) {
        if (!mayPass(error)) throw error;
        failure = error;
      }
    }
    throw failure;
  }

  #adopt(address: string, metadata: Metadata): void {
    const { clusterId } = this.metadata;
    if (clusterId !== "" && clusterId !== metadata.clusterId) {
      throw new ServerError(
        `${this.link.name} is now the cluster ${metadata.clusterId}, where the offsets read from ${clusterId} mean nothing. ` +
          "Bring that one back, or start Freshet again to build new tables from this one",
      );
    }
    this.metadata = metadata;
    this.#contact = [address];
  }
}

export function leaderless(partitions: readonly TopicPartition[]): Refusal {
  return new Refusal(
    CODES.noLeader,
    `serve ${partitions.slice(0, 3).map(nameOf).join(", ")}`,
    "there is no leader",
  );
}
