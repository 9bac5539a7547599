// The parts of kafkajs below its consumer and producer. It ships no types for them, and its version is pinned.

declare module "kafkajs/src/protocol/encoder.js" {
  export default class Encoder {
    writeInt8(value: number): this;
    writeInt16(value: number): this;
    writeInt32(value: number): this;
    writeUVarInt(value: number): this;
    writeString(value: string | null): this;
    writeUVarIntString(value: string): this;
    writeBytes(value: Buffer): this;
    writeBuffer(value: Buffer): this;
  }
}

declare module "kafkajs/src/protocol/decoder.js" {
  export default class Decoder {
    constructor(bytes: Buffer);
    forward(bytes: number): void;
    readInt16(): number;
    readInt32(): number;
    readInt64(): { toString(): string };
    readUVarInt(): number;
    readString(): string;
    readUVarIntString(): string;
    readBytes(length?: number): Buffer | null;
    readArray<T>(read: () => T): T[];
    readUVarIntArray<T>(read: () => T): T[] | null;
  }
}

declare module "kafkajs/src/protocol/error.js" {
  const errors: { createErrorFromCode(code: number): Error & { type: string; retriable: boolean } };
  export default errors;
}

declare module "kafkajs/src/protocol/requests/index.js" {
  const protocol: { requests: Record<string, unknown> };
  export default protocol;
}

declare module "kafkajs/src/protocol/requests/apiKeys.js" {
  const apiKeys: Record<string, number>;
  export default apiKeys;
}

declare module "kafkajs/src/network/requestQueue/index.js" {
  export default class RequestQueue {
    pending: unknown[];
    scheduleCheckPendingRequests(): void;
  }
}

declare module "kafkajs/src/network/connectionPool.js" {
  export default class ConnectionPool {
    constructor(options: object);
    send(exchange: { request: object; response: object }): Promise<unknown>;
  }
}

declare module "kafkajs/src/broker/index.js" {
  import type ConnectionPool from "kafkajs/src/network/connectionPool.js";

  export default class Broker {
    constructor(options: { connectionPool: ConnectionPool; logger: object });
    connectionPool: ConnectionPool;
    versions: Record<number, { maxVersion: number }>;
    connect(): Promise<void>;
    lookupRequest(
      apiKey: number | undefined,
      definition: unknown,
    ): (fields: object) => { request: object; response: object };
  }
}
