import { randomInt } from "node:crypto";
import ZongJi, { type AnyBinlogEvent, type TableMapEvent } from "@vlasky/zongji";
import { type Database, socketOf } from "../server/database.ts";
import type { Place } from "../server/place.ts";

const HEARTBEAT_MS = 5000;
const SILENCE_MS_MAX = 6 * HEARTBEAT_MS;

/** The server waits for a reader that has paused, and sends heartbeats while it has nothing else. */
const SET_UP = `SET net_write_timeout = 86400,
  @master_heartbeat_period = ${HEARTBEAT_MS * 1e6}, @source_heartbeat_period = ${HEARTBEAT_MS * 1e6}`;

export interface StreamListener {
  /** Called before the next event is decoded, so it can say how a table's rows are to be read. */
  event(event: AnyBinlogEvent): void;
  /** An event that cannot be decoded. The stream goes on. */
  garbled(error: Error): void;
  failed(error: unknown): void;
}

/** Left to itself, zongji would label a table's rows with the columns that it has today. */
class Unlabelled extends ZongJi {
  _fetchTableInfo(event: TableMapEvent): void {
    this.connection?.resume();
    this.emit("binlog", event);
  }
}

/** The events of one database, from a place in the binlog. */
export class BinlogStream {
  readonly #zongji: ZongJi;
  readonly #watchdog: NodeJS.Timeout;
  #heardMs = performance.now();
  #isPaused = false;

  constructor(database: Database, name: string, from: Place, listener: StreamListener) {
    const zongji = new Unlabelled(database.options);
    const fail = (error: unknown): void => {
      this.close();
      listener.failed(error);
    };
    this.#zongji = zongji;
    this.#watchdog = setInterval(() => {
      if (this.#isPaused || performance.now() - this.#heardMs < SILENCE_MS_MAX) return;
      fail(Object.assign(new Error("its binlog has gone silent"), { fatal: true }));
    }, HEARTBEAT_MS);

    zongji.on("error", (error) =>
      zongji.ready && !("fatal" in error) ? listener.garbled(error) : fail(error),
    );
    zongji.on("ready", () => {
      zongji.connection?.query(SET_UP, (error) => error && fail(error));
      // It has no more use, and the server would cut it off for being idle.
      zongji.ctrlConnection?.end(() => {});
      zongji.ctrlConnection = null;
    });
    zongji.on("binlog", (event) => {
      this.#heardMs = performance.now();
      try {
        listener.event(event);
      } catch (error) {
        fail(error);
      }
    });
    // Of two readers with one id, the server drops the first.
    const serverId = randomInt(2 ** 30, 2 ** 32 - 1);
    zongji.start({ serverId, filename: from.file, position: from.offset, includeSchema: { [name]: true } });
  }

  /** Events that have arrived still come. The server holds back the rest. */
  pause(): void {
    this.#isPaused = true;
    if (this.#zongji.connection) socketOf(this.#zongji.connection).pause();
  }

  resume(): void {
    if (!this.#isPaused) return;
    this.#isPaused = false;
    this.#heardMs = performance.now();
    if (this.#zongji.connection) socketOf(this.#zongji.connection).resume();
  }

  close(): void {
    const { connection } = this.#zongji;
    clearInterval(this.#watchdog);
    this.#zongji.stop();
    if (connection) socketOf(connection).destroy();
  }
}
