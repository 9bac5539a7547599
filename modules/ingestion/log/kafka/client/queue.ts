import type { Buffer } from "node:buffer";
import { BATCH_CHARS_MAX, charsOf, type Outgoing, type Sequence, writeBatch } from "../wire/write-batch.ts";
import type { TopicPartition } from "./cluster.ts";

/** The offsets that one sender's messages got in a partition. If `count` does not fill it, others wrote between them. */
export interface Span extends TopicPartition {
  readonly first: number;
  end: number;
  count: number;
}

export interface Delivery {
  readonly spans: Span[];
  /** Left out, as their topic does not take messages of their size. */
  readonly tooLarge: Outgoing[];
}

/** What is yet to be written to one partition. */
export class Queue implements TopicPartition {
  /** Sent again as it is until the broker has answered. */
  batch: Buffer | null = null;
  readonly #messages: Outgoing[] = [];
  /** For each message, that of its sender. */
  readonly #deliveries: Delivery[] = [];
  #count = 0;
  #countMax = Infinity;
  #sequence: Sequence | null = null;

  constructor(
    readonly topic: string,
    readonly partition: number,
  ) {}

  get isEmpty(): boolean {
    return this.#messages.length === 0;
  }

  add(message: Outgoing, delivery: Delivery): void {
    this.#messages.push(message);
    this.#deliveries.push(delivery);
  }

  pack(sequence: Sequence): void {
    let chars = 0;
    const past = this.#messages.findIndex((message, at) => {
      chars += charsOf(message);
      return at > 0 && (at >= this.#countMax || chars > BATCH_CHARS_MAX);
    });
    this.#count = past === -1 ? this.#messages.length : past;
    this.#sequence = sequence;
    this.batch = writeBatch(this.#messages.slice(0, this.#count), sequence);
  }

  written(firstOffset: number): void {
    const { topic, partition } = this;
    if (this.#sequence) this.#sequence.next = (this.#sequence.next + this.#count) % 2 ** 31;
    this.#messages.splice(0, this.#count);
    const deliveries = this.#deliveries.splice(0, this.#count);
    for (let at = 0; at < deliveries.length; ) {
      const delivery = deliveries[at];
      const first = firstOffset + at;
      while (deliveries[at] === delivery) at++;
      const end = firstOffset + at;
      const span = delivery?.spans.find((span) => span.topic === topic && span.partition === partition);
      if (span) Object.assign(span, { end, count: span.count + end - first });
      else delivery?.spans.push({ topic, partition, first, end, count: end - first });
    }
    this.#countMax *= 2;
    this.batch = null;
  }

  /** The batch is halved, until a message that is too large stands alone. */
  wasTooLarge(): void {
    if (this.#count > 1) this.#countMax = this.#count >> 1;
    else this.#deliveries.shift()?.tooLarge.push(...this.#messages.splice(0, 1));
    this.batch = null;
  }
}
