import { type Access, Line, type Request } from "./line.ts";

/** A broker answers a connection's requests in order, so each part that may wait has connections of its own. */
export class Connections {
  readonly #lines = new Map<string, Line>();
  #closed = false;

  constructor(private readonly access: Access) {}

  /** Error codes in the answer are left to the caller. */
  send<T>(address: string, request: Request<T>): Promise<T> {
    return this.#line(address).send(request);
  }

  supports(address: string, name: string, version: number): Promise<boolean> {
    return this.#line(address).supports(name, version);
  }

  close(): void {
    this.#closed = true;
    for (const line of this.#lines.values()) line.drop(new Error("The connection to Kafka is closed"));
  }

  #line(address: string): Line {
    if (this.#closed) throw new Error("The connection to Kafka is closed");
    if (this.#lines.get(address)?.failure) this.#lines.delete(address);
    return this.#lines.getOrInsertComputed(address, () => new Line(address, this.access));
  }
}
