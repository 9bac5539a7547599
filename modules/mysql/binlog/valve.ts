import type { Buffer } from "node:buffer";
import { connect, type Socket } from "node:net";
import { Duplex } from "node:stream";

/** A connection whose flow is set at its socket. Deno goes on reading for a TLS stream that is paused. */
export class Valve extends Duplex {
  readonly socket: Socket;

  constructor(host: string | undefined, port = 0) {
    super({ allowHalfOpen: false });
    this.socket = connect({ host, port, noDelay: true })
      .on("data", (bytes) => this.push(bytes))
      .on("error", (error) => this.destroy(error))
      .on("end", () => this.push(null));
  }

  override _read(): void {}

  override _write(bytes: Buffer, _encoding: string, written: (error?: Error | null) => void): void {
    this.socket.write(bytes, written);
  }

  override _final(ended: () => void): void {
    this.socket.end();
    ended();
  }

  override _destroy(error: Error | null, destroyed: (error: Error | null) => void): void {
    this.socket.destroy();
    destroyed(error);
  }
}
