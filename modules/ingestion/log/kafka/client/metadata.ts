import { Buffer } from "node:buffer";
import type Decoder from "kafkajs/src/protocol/decoder.js";
import type { Connections } from "./connections.ts";
import { CODES, check, Refusal } from "./errors.ts";
import type { Request } from "./line.ts";

export interface Metadata {
  readonly clusterId: string;
  readonly controller: string | undefined;
  readonly brokers: readonly string[];
  readonly topics: ReadonlyMap<string, Topic>;
}

export interface Topic {
  /** Differs once the topic has been deleted and made again. Null before Kafka 2.8. */
  readonly id: string | null;
  /** The address of each partition's leader, where it has one. */
  readonly leaders: readonly (string | undefined)[];
}

/** As kafkajs gives it, with the id added. */
interface Answer {
  readonly brokers: readonly { nodeId: number; host: string; port: number }[];
  readonly clusterId: string;
  readonly controllerId: number;
  readonly topicMetadata: readonly {
    topicErrorCode: number;
    topic: string;
    id?: string;
    partitionMetadata: readonly { partitionId: number; leader: number }[];
  }[];
}

const VERSION_WITH_IDS = 10;
const ID_BYTES = 16;

/** No `names` asks for every topic. Those that do not exist are left out. */
export async function metadataFrom(
  connections: Connections,
  address: string,
  names: string[],
): Promise<Metadata> {
  const usual = { name: "Metadata", fields: { topics: names, allowAutoTopicCreation: false } };
  const hasIds = await connections.supports(address, "Metadata", VERSION_WITH_IDS);
  const answer = await connections.send<Answer>(address, hasIds ? { ...usual, ...withIds(names) } : usual);
  // A broker that has only just started knows of no topics either.
  if (answer.brokers.length === 0) throw new Refusal(CODES.noLeader, "list its brokers");
  const addresses = new Map(answer.brokers.map(({ nodeId, host, port }) => [nodeId, `${host}:${port}`]));
  const topics = new Map<string, Topic>();
  for (const { topicErrorCode, topic, id = "", partitionMetadata } of answer.topicMetadata) {
    if (topicErrorCode === CODES.unknownTopic) continue;
    check(topicErrorCode, `describe the topic ${topic}`);
    const partitions = partitionMetadata.toSorted((a, b) => a.partitionId - b.partitionId);
    topics.set(topic, {
      id: /[^0]/.test(id) ? id : null,
      leaders: partitions.map(({ leader }) => addresses.get(leader)),
    });
  }
  const { clusterId, controllerId } = answer;
  return { clusterId, controller: addresses.get(controllerId), brokers: [...addresses.values()], topics };
}

/** kafkajs stops at version 6. In this one, lengths count from 1, and each header and object ends in tagged fields. */
function withIds(names: readonly string[]): Omit<Request<Answer>, "name"> {
  return {
    version: VERSION_WITH_IDS,
    encode(encoder) {
      encoder.writeInt8(0).writeUVarInt(names.length === 0 ? 0 : names.length + 1);
      for (const name of names)
        encoder.writeBuffer(Buffer.alloc(ID_BYTES)).writeUVarIntString(name).writeInt8(0);
      // Create nothing, list no permissions of the cluster or the topics, and no tagged fields.
      encoder.writeBuffer(Buffer.alloc(4));
    },
    decode: decodeWithIds,
  };
}

function decodeWithIds(decoder: Decoder): Answer {
  const skipTagged = (): void => {
    for (let left = decoder.readUVarInt(); left > 0; left--) {
      decoder.readUVarInt();
      decoder.forward(decoder.readUVarInt());
    }
  };
  const objects = <T>(read: () => T): T[] =>
    decoder.readUVarIntArray(() => {
      const object = read();
      skipTagged();
      return object;
    }) ?? [];
  const partition = () => {
    const [, partitionId, leader] = [decoder.readInt16(), decoder.readInt32(), decoder.readInt32()];
    decoder.readInt32();
    for (const _ of ["replicas", "in sync", "offline"]) decoder.readUVarIntArray(() => decoder.readInt32());
    return { partitionId, leader };
  };

  skipTagged();
  decoder.readInt32();
  return {
    brokers: objects(() => ({
      nodeId: decoder.readInt32(),
      host: decoder.readUVarIntString(),
      port: decoder.readInt32(),
      rack: decoder.readUVarIntString(),
    })),
    clusterId: decoder.readUVarIntString(),
    controllerId: decoder.readInt32(),
    topicMetadata: objects(() => ({
      topicErrorCode: decoder.readInt16(),
      topic: decoder.readUVarIntString(),
      id: decoder.readBytes(ID_BYTES)?.toString("hex"),
      isInternal: decoder.readBytes(1),
      partitionMetadata: objects(partition),
      permissions: decoder.readInt32(),
    })),
  };
}
