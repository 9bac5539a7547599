import { Buffer } from "node:buffer";
import { bytesAt, InputFile } from "../input-file.ts";

/** Reads a log at any offset. In a compressed one that is an offset into its text, and going back starts again. */
export class LogFile implements AsyncDisposable {
  #inflating: { chunks: AsyncGenerator<Buffer>; held: Buffer[]; start: number; end: number } | undefined;

  private constructor(readonly input: InputFile) {}

  static async open(path: string): Promise<LogFile> {
    return new LogFile(await InputFile.open(path));
  }

  /** Fewer than `length` bytes only at the end. */
  async read(from: number, length: number): Promise<Buffer> {
    if (this.input.isGzip) return this.#inflate(from, length);
    const { size } = await this.input.handle.stat();
    return bytesAt(this.input.handle, from, Math.max(0, Math.min(length, size - from)));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#inflating?.chunks.return(null);
    await this.input[Symbol.asyncDispose]();
  }

  async #inflate(from: number, length: number): Promise<Buffer> {
    if (!this.#inflating || from < this.#inflating.start) {
      await this.#inflating?.chunks.return(null);
      this.#inflating = { chunks: this.input.chunks(), held: [], start: 0, end: 0 };
    }
    const window = this.#inflating;
    while (window.end < from + length) {
      const { done, value } = await window.chunks.next();
      if (done) break;
      window.held.push(value);
      window.end += value.length;
      if (window.end <= from) [window.held, window.start] = [[], window.end];
    }
    const rest = Buffer.concat(window.held).subarray(from - window.start);
    [window.held, window.start] = [[rest], window.end - rest.length];
    return rest.subarray(0, length);
  }
}
