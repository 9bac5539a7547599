import { partitionOf } from "../wire/partitioner.ts";
import type { Outgoing, Sequence } from "../wire/write-batch.ts";
import { byTopic, type Cluster, leaderless, nameOf, type TopicPartition } from "./cluster.ts";
import type { Connections } from "./connections.ts";
import { check, Refusal } from "./errors.ts";
import { PATIENCE_MS } from "./line.ts";
import { type Delivery, Queue } from "./queue.ts";
import { inRounds } from "./rounds.ts";

const ALL_REPLICAS = -1;
const TOO_LARGE = ["MESSAGE_TOO_LARGE", "RECORD_LIST_TOO_LARGE"];
const FORGOTTEN = ["OUT_OF_ORDER_SEQUENCE_NUMBER", "UNKNOWN_PRODUCER_ID", "INVALID_PRODUCER_EPOCH"];

export interface Shipment {
  readonly topic: string;
  /** Without it, each message goes by its key. */
  readonly partition?: number;
  readonly messages: readonly Outgoing[];
}

interface ProduceAnswer {
  readonly topics: {
    topicName: string;
    partitions: { partition: number; errorCode: number; baseOffset: string }[];
  }[];
}

/** Writes idempotently, to all replicas in sync, with one batch under way in each partition. Sends that overlap share batches. */
export class Producer {
  readonly #connections: Connections;
  readonly #sequences = new Map<string, Sequence>();
  readonly #inRound = inRounds((sends: [readonly Shipment[], Delivery][]) => this.#write(sends));
  #identity: Omit<Sequence, "next"> | null = null;
  #rounds = 0;

  /** `retrying` decides how long a round is tried. */
  constructor(
    private readonly cluster: Cluster,
    private readonly retrying: (work: () => Promise<void>) => Promise<void>,
  ) {
    this.#connections = cluster.connect();
  }

  /** A partition gets its messages in the order of these calls. */
  async send(shipments: readonly Shipment[]): Promise<Delivery> {
    const delivery: Delivery = { spans: [], tooLarge: [] };
    await this.#inRound([shipments, delivery]);
    return delivery;
  }

  idIn(partition: TopicPartition): bigint | undefined {
    return this.#sequences.get(nameOf(partition))?.producerId;
  }

  close(): void {
    this.#connections.close();
  }

  async #write(sends: readonly [readonly Shipment[], Delivery][]): Promise<void> {
    let queues: Queue[] | undefined;
    try {
      await this.retrying(async () => {
        queues ??= this.#partition(sends);
        for (;;) {
          const unsent = queues.filter(({ isEmpty }) => !isEmpty);
          if (unsent.length === 0) return;
          this.#identity ??= await this.#identify();
          for (const queue of unsent.filter(({ batch }) => !batch))
            queue.pack(this.#sequences.getOrInsert(nameOf(queue), { ...this.#identity, next: 0 }));
          await this.cluster.withLeaders(unsent, (leader, led) => this.#produce(leader, led));
        }
      });
    } catch (error) {
      // The broker may have a batch that it did not acknowledge, and would take the next for a repeat of it.
      for (const queue of queues ?? []) if (queue.batch) this.#forget(queue);
      throw error;
    }
  }

  #partition(sends: readonly [readonly Shipment[], Delivery][]): Queue[] {
    const queues = new Map<string, Queue[]>();
    const queuesOf = (topic: string): Queue[] => {
      const { leaders } = this.cluster.metadata.topics.get(topic) ?? {};
      if (!leaders?.length) throw leaderless([{ topic, partition: 0 }]);
      return leaders.map((_, partition) => new Queue(topic, partition));
    };
    const turn = this.#rounds++;
    for (const [shipments, delivery] of sends) {
      for (const { topic, partition, messages } of shipments.filter(({ messages }) => messages.length > 0)) {
        const all = queues.getOrInsertComputed(topic, queuesOf);
        for (const message of messages) {
          const { key } = message;
          const queue =
            all[
              partition ??
                (key === null || all.length === 1 ? turn % all.length : partitionOf(key, all.length))
            ];
          queue?.add(message, delivery);
        }
      }
    }
    return [...queues.values()].flat();
  }

  async #identify(): Promise<Omit<Sequence, "next">> {
    const request = { name: "InitProducerId", fields: { transactionalId: null } };
    const answer = await this.cluster.ask<{ errorCode: number; producerId: string; producerEpoch: number }>(
      request,
    );
    check(answer.errorCode, "admit an idempotent producer");
    return { producerId: BigInt(answer.producerId), producerEpoch: answer.producerEpoch };
  }

  async #produce(leader: string, queues: readonly Queue[]): Promise<void> {
    const { topics } = await this.#connections.send<ProduceAnswer>(leader, {
      name: "Produce",
      fields: { topicData: [] },
      encode(encoder) {
        const topics = byTopic(queues, (queue) => queue);
        encoder.writeString(null).writeInt16(ALL_REPLICAS).writeInt32(PATIENCE_MS).writeInt32(topics.length);
        for (const { topic, partitions } of topics) {
          encoder.writeString(topic).writeInt32(partitions.length);
          for (const { partition, batch } of partitions)
            if (batch) encoder.writeInt32(partition).writeBytes(batch);
        }
      },
    });
    let failure: Refusal | undefined;
    for (const queue of queues) {
      const answer = topics
        .find(({ topicName }) => topicName === queue.topic)
        ?.partitions.find(({ partition }) => partition === queue.partition);
      if (answer?.errorCode === 0) queue.written(Number(answer.baseOffset));
      else
        failure =
          this.#refused(queue, new Refusal(answer?.errorCode ?? -1, `write to ${nameOf(queue)}`)) ?? failure;
    }
    if (failure) throw failure;
  }

  /** Gives the refusal back, unless another batch will get past it. */
  #refused(queue: Queue, refusal: Refusal): Refusal | undefined {
    const isNew = this.#sequences.get(nameOf(queue))?.next === 0;
    if (TOO_LARGE.includes(refusal.type)) queue.wasTooLarge();
    else if (FORGOTTEN.includes(refusal.type) && !isNew) this.#forget(queue);
    else return refusal;
    return undefined;
  }

  #forget(queue: Queue): void {
    queue.batch = null;
    this.#sequences.delete(nameOf(queue));
    this.#identity = null;
  }
}
