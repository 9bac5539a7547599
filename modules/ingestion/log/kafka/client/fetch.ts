import { Buffer } from "node:buffer";
import type Decoder from "kafkajs/src/protocol/decoder.js";
import { type Batch, batchesIn } from "../wire/read-batch.ts";
import { nameOf, type TopicPartition } from "./cluster.ts";
import { check } from "./errors.ts";
import { PATIENCE_MS, type Request } from "./line.ts";

export interface FetchLimits {
  /** How long the broker waits while it has nothing. It answers as soon as it has. */
  readonly waitMs: number;
  readonly bytesMax: number;
  readonly partitionBytesMax: number;
}

export interface Fetched {
  readonly errorCode: number;
  /** Where the first open transaction begins, or else the end. */
  readonly stableEnd: number;
  readonly hasOpenTransaction: boolean;
  batches(): Batch[];
}

interface FetchAnswer {
  /** A broker's quota holds the connection for this long. */
  readonly clientSideThrottleTime: number;
  readonly errorCode: number;
  /** By `nameOf`. */
  readonly partitions: Map<string, Fetched>;
}

const READ_COMMITTED = 1;

/** The limits give way to the first batch of the first partition that has one, so the order matters. */
export async function fetchFrom(
  send: (request: Request<FetchAnswer>) => Promise<FetchAnswer>,
  wanted: readonly (TopicPartition & { readonly offset: number })[],
  { waitMs, bytesMax, partitionBytesMax }: FetchLimits,
): Promise<Map<string, Fetched>> {
  const topics = wanted.map(({ topic, partition, offset }) => ({
    topic,
    partitions: [{ partition, fetchOffset: String(offset), maxBytes: partitionBytesMax }],
  }));
  const fields = {
    isolationLevel: READ_COMMITTED,
    maxWaitTime: waitMs,
    minBytes: 1,
    maxBytes: bytesMax,
    topics,
  };
  const { errorCode, partitions } = await send({
    name: "Fetch",
    fields,
    decode,
    patienceMs: 3 * PATIENCE_MS,
  });
  check(errorCode, "serve a fetch");
  return partitions;
}

/** Version 11. kafkajs would inflate every batch, and make several objects and big integers for each record. */
function decode(decoder: Decoder): FetchAnswer {
  const int64 = (): string => decoder.readInt64().toString();
  const [clientSideThrottleTime, errorCode] = [decoder.readInt32(), decoder.readInt16(), decoder.readInt32()];
  const partitions = new Map<string, Fetched>();
  decoder.readArray(() => {
    const topic = decoder.readString();
    decoder.readArray(() => {
      const name = nameOf({ topic, partition: decoder.readInt32() });
      const [errorCode, end, stableEnd, _start] = [decoder.readInt16(), int64(), int64(), int64()];
      const aborted = decoder.readArray(() => ({ producerId: BigInt(int64()), first: Number(int64()) }));
      const [_preferredReplica, bytes] = [decoder.readInt32(), decoder.readBytes() ?? Buffer.alloc(0)];
      partitions.set(name, {
        errorCode,
        stableEnd: Number(stableEnd),
        hasOpenTransaction: stableEnd !== end,
        batches: () => batchesIn(bytes, aborted, name),
      });
    });
  });
  return { clientSideThrottleTime, errorCode, partitions };
}
