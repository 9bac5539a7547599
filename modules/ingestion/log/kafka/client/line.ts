/// <reference path="./kafkajs.d.ts" />
// kafkajs connects, authenticates, agrees on versions and frames requests. Its consumer and producer are not used:
// the one cannot replay a range or tell that offsets were lost, and the other costs more than all else in Freshet.
import type { Buffer } from "node:buffer";
import { isIP, type Socket, connect as tcp } from "node:net";
import { type ConnectionOptions, connect as tls } from "node:tls";
import Broker from "kafkajs/src/broker/index.js";
import ConnectionPool from "kafkajs/src/network/connectionPool.js";
import RequestQueue from "kafkajs/src/network/requestQueue/index.js";
import Decoder from "kafkajs/src/protocol/decoder.js";
import Encoder from "kafkajs/src/protocol/encoder.js";
import apiKeys from "kafkajs/src/protocol/requests/apiKeys.js";
import protocol from "kafkajs/src/protocol/requests/index.js";
import { reasonOf, ServerError } from "../../../../links/mod.ts";
import { Unreachable } from "./errors.ts";

// With nothing queued, kafkajs would look at the queue again every millisecond, for ever.
const { scheduleCheckPendingRequests } = RequestQueue.prototype;
RequestQueue.prototype.scheduleCheckPendingRequests = function (): void {
  if (this.pending.length > 0) scheduleCheckPendingRequests.call(this);
};

const CONNECT_PATIENCE_MS = 5000;
export const PATIENCE_MS = 10_000;
const quiet = (): void => {};
const SILENT = { debug: quiet, info: quiet, warn: quiet, error: quiet, namespace: (): object => SILENT };

export interface Access {
  readonly clientId: string;
  readonly tls?: ConnectionOptions | undefined;
  readonly sasl?:
    | { readonly mechanism: string; readonly username: string; readonly password: string }
    | undefined;
}

/** A request by its name in the protocol. What it leaves out is done by kafkajs, from `fields`. */
export interface Request<T> {
  readonly name: string;
  readonly fields?: object;
  readonly version?: number;
  readonly encode?: (encoder: Encoder) => void;
  readonly decode?: (decoder: Decoder) => T;
  readonly patienceMs?: number;
}

/** One broker, until anything goes wrong. Nothing is sent twice. */
export class Line {
  /** Why it was dropped. */
  failure: Error | null = null;
  readonly #sockets: Socket[] = [];
  readonly #waiting = new Set<(error: Error) => void>();
  readonly #broker: Promise<Broker>;

  constructor(
    private readonly address: string,
    { clientId, tls: secure, sasl }: Access,
  ) {
    const colon = address.lastIndexOf(":");
    const [host, port] = [address.slice(0, colon).replace(/^\[|\]$/g, ""), Number(address.slice(colon + 1))];
    const socketFactory = ({ onConnect }: { onConnect: () => void }): Socket => {
      const socket = secure
        ? tls({ host, port, ...(isIP(host) ? {} : { servername: host }), ...secure }, onConnect)
        : tcp({ host, port }, onConnect);
      this.#sockets.push(socket);
      socket.on("error", (error) => this.#fail(reasonOf(error)));
      socket.on("close", () => this.#fail("it closed the connection"));
      return socket.setNoDelay(true);
    };
    const connectionPool = new ConnectionPool({
      ...{ host, port, clientId, socketFactory, sasl: sasl && { ...sasl }, logger: SILENT },
      connectionTimeout: CONNECT_PATIENCE_MS,
      // Its own time-outs take a timer that never rests.
      enforceRequestTimeout: false,
    });
    const broker = new Broker({ connectionPool, logger: SILENT });
    this.#broker = this.#within(CONNECT_PATIENCE_MS, broker.connect()).then(() => broker);
  }

  async supports(name: string, version: number): Promise<boolean> {
    return ((await this.#broker).versions[apiKeys[name] ?? -1]?.maxVersion ?? -1) >= version;
  }

  async send<T>({
    name,
    fields = {},
    version,
    encode,
    decode,
    patienceMs = PATIENCE_MS,
  }: Request<T>): Promise<T> {
    if (!(await this.supports("Fetch", 11)))
      throw new ServerError(`The broker at ${this.address} is too old: Freshet needs Kafka 2.3 or later`);
    const broker = await this.#broker;
    if (this.failure) throw this.failure;
    const usual = broker.lookupRequest(apiKeys[name], protocol.requests[name])(fields);
    const encoded = (): Encoder => {
      const encoder = new Encoder();
      encode?.(encoder);
      return encoder;
    };
    const answer = broker.connectionPool.send({
      request: {
        ...usual.request,
        ...(version && { apiVersion: version }),
        ...(encode && { encode: encoded }),
      },
      response: {
        ...usual.response,
        ...(decode && { decode: (bytes: Buffer) => decode(new Decoder(bytes)) }),
        parse: (decoded: T) => decoded,
      },
    });
    return this.#within(patienceMs, answer as Promise<T>);
  }

  drop(error: Error): void {
    this.failure ??= error;
    for (const reject of this.#waiting) reject(error);
    for (const socket of this.#sockets) socket.destroy();
  }

  #fail(reason: string, lasting = false): void {
    this.drop(new Unreachable(`${this.address}: ${reason}`, lasting));
  }

  #within<T>(patienceMs: number, work: Promise<T>): Promise<T> {
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    const timer = setTimeout(() => this.#fail(`no answer in ${patienceMs / 1000} s`, true), patienceMs);
    this.#waiting.add(reject);
    work.then(resolve, (error: Error) => this.#fail(reasonOf(error), error.name.includes("SASL")));
    return promise.finally(() => {
      clearTimeout(timer);
      this.#waiting.delete(reject);
    });
  }
}
