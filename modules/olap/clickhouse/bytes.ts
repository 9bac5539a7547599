import { Buffer } from "node:buffer";

const VARINT_BYTES_MAX = 5;

/** Bytes that grow as ClickHouse's strings and lengths are added. */
export class Bytes {
  #buffer = Buffer.allocUnsafe(256);
  #end = 0;

  get written(): Uint8Array {
    return this.#buffer.subarray(0, this.#end);
  }

  varint(value: number): this {
    this.#reserve(VARINT_BYTES_MAX);
    let rest = value;
    for (; rest >= 0x80; rest >>>= 7) this.#buffer[this.#end++] = rest | 0x80;
    this.#buffer[this.#end++] = rest;
    return this;
  }

  /** Most text is short and ASCII, and copying that here costs less than a call into the runtime. */
  text(text: string): this {
    const { length } = text;
    if (length >= 0x80) return this.#encode(text);
    this.#reserve(1 + length);
    const buffer = this.#buffer;
    const start = this.#end + 1;
    for (let at = 0; at < length; at++) {
      const char = text.charCodeAt(at);
      if (char >= 0x80) return this.#encode(text);
      buffer[start + at] = char;
    }
    buffer[start - 1] = length;
    this.#end = start + length;
    return this;
  }

  #encode(text: string): this {
    const length = Buffer.byteLength(text);
    this.varint(length).#reserve(length);
    this.#end += this.#buffer.write(text, this.#end, length);
    return this;
  }

  #reserve(bytes: number): void {
    if (this.#end + bytes <= this.#buffer.length) return;
    const larger = Buffer.allocUnsafe(2 * (this.#end + bytes));
    larger.set(this.written);
    this.#buffer = larger;
  }
}
