import { randomInt } from "node:crypto";
import ZongJi, { type AnyBinlogEvent, type TableMapEvent } from "@vlasky/zongji";
import type { Database } from "../server/database.ts";
import type { Place } from "../server/place.ts";
import { Valve } from "./valve.ts";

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

  /** It would report only the first such event. The listener sees each. */
  _warnUnsupportedEvent(): void {}
}

/** The events of one database, from a place in the binlog. */
export class BinlogStream {
  readonly #zongji: ZongJi;
  readonly #watchdog: NodeJS.Timeout;
  /** Zongji makes a second connection, which it needs only to start. */
  readonly #valves: Valve[] = [];
  #heardMs = performance.now();
  #isPaused = false;

  constructor(database: Database, name: string, from: Place, listener: StreamListener) {
    const { options } = database;
    const stream = (): Valve => {
      const valve = new Valve(options.host, options.port);
      this.#valves.push(valve);
      return valve;
    };
    const zongji = new Unlabelled({ ...options, stream });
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
      // The server would cut it off for being idle.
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
    for (const { socket } of this.#valves) socket.pause();
  }

  resume(): void {
    if (!this.#isPaused) return;
    this.#isPaused = false;
    this.#heardMs = performance.now();
    for (const { socket } of this.#valves) socket.resume();
  }

  close(): void {
    clearInterval(this.#watchdog);
    this.#zongji.stop();
    for (const valve of this.#valves) valve.destroy();
  }
}
