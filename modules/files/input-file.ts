import { Buffer } from "node:buffer";
import { constants, type FileHandle, open } from "node:fs/promises";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { BadBody, isGzip } from "../ingestion/mod.ts";

const CHUNK_BYTES = 2 ** 20;

/** An open file, plain or gzip. It stays readable if it is renamed or removed. */
export class InputFile implements AsyncDisposable {
  private constructor(
    readonly handle: FileHandle,
    /** On disk, when it was opened. */
    readonly size: number,
    readonly isGzip: boolean,
  ) {}

  static async open(path: string): Promise<InputFile> {
    // Opening a named pipe would otherwise wait for a writer.
    const handle = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      const stats = await handle.stat();
      if (stats.isDirectory()) throw new BadBody("It is a folder: name the files in it");
      if (!stats.isFile())
        throw new BadBody("It is a pipe or a device, which cannot be read twice: save it as a file");
      return new InputFile(handle, stats.size, isGzip(await bytesAt(handle, 0, 2)));
    } catch (error) {
      await handle.close();
      throw error;
    }
  }

  /** All that it held when it was opened, inflated. `onRead` hears how far into the file on disk that has come. */
  async *chunks(onRead?: (bytes: number) => void): AsyncGenerator<Buffer> {
    if (!this.isGzip) return yield* this.#stored(onRead);
    const stored = Readable.from(this.#stored(onRead), { objectMode: false });
    try {
      yield* pipeline(stored, createGunzip({ chunkSize: CHUNK_BYTES / 4 }), () => {});
    } catch (error) {
      throw new BadBody(`Cannot inflate it as gzip: ${(error as Error).message}`);
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.handle.close();
  }

  async *#stored(onRead?: (bytes: number) => void): AsyncGenerator<Buffer> {
    for (let at = 0; at < this.size; ) {
      const chunk = await bytesAt(this.handle, at, Math.min(CHUNK_BYTES, this.size - at));
      if (chunk.length === 0) throw new BadBody("It became shorter while it was being read");
      at += chunk.length;
      onRead?.(at);
      yield chunk;
    }
  }
}

/** Fewer at the end of the file. */
export async function bytesAt(handle: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

const CAUSES: Record<string, string> = {
  ENOENT: "There is no such file or folder",
  EACCES: "This user may not read it",
};

/** Why a file cannot be read, or null if the error is not about that. */
export function fileProblem(error: unknown): string | null {
  const { code = "", syscall, message } = error as NodeJS.ErrnoException;
  return CAUSES[code] ?? (error instanceof BadBody || syscall ? message : null);
}
