import type { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import {
  cp,
  type FileHandle,
  mkdir,
  open,
  readdir,
  readFile,
  rm,
  stat,
  truncate,
  writeFile,
} from "node:fs/promises";
import { dirname, join } from "node:path";
import { checkFrame, type FrameHeader } from "./frame.ts";
import { requireRoom } from "./room.ts";

export interface StoredFrame extends FrameHeader {
  readonly bytes: Buffer;
}

/** The log's files, each named after its first offset. Only the last is written to, by one caller at a time. */
export class Segments {
  /** The offset after the last durable frame. */
  end: number;
  activeBytes = 0;

  private constructor(
    private readonly directory: string,
    readonly starts: number[],
    private active: FileHandle,
  ) {
    this.end = starts.at(-1) ?? 0;
  }

  static async open(directory: string): Promise<Segments> {
    await mkdir(directory, { recursive: true });
    await syncPath(dirname(directory));
    const names = (await readdir(directory)).filter((name) => /^\d{16}\.log$/.test(name)).sort();
    const starts = names.length > 0 ? names.map((name) => Number.parseInt(name, 10)) : [0];
    const segments = new Segments(
      directory,
      starts,
      await openForAppend(pathOf(directory, starts.at(-1) ?? 0)),
    );
    await segments
      .#recoverTail()
      .catch((error: unknown) => segments.close().then(() => Promise.reject(error)));
    return segments;
  }

  static async areBlank(directory: string): Promise<boolean> {
    const names = existsSync(directory) ? await readdir(directory) : [];
    const first = pathOf(directory, 0);
    return names.length === 0 || (names.length === 1 && existsSync(first) && (await stat(first)).size === 0);
  }

  async append(frames: Buffer, end: number): Promise<void> {
    requireRoom(this.directory, frames.length);
    try {
      await this.active.appendFile(frames);
      await this.active.datasync();
    } catch (error) {
      // Half a frame, as a full disk leaves, would hide all that came after it.
      await this.active.truncate(this.activeBytes);
      throw error;
    }
    this.activeBytes += frames.length;
    this.end = end;
  }

  async roll(): Promise<void> {
    const previous = this.active;
    this.active = await openForAppend(pathOf(this.directory, this.end));
    this.activeBytes = 0;
    this.starts.push(this.end);
    await previous.close();
  }

  /** The intact frames of a segment, up to the first that is not. */
  async frames(start: number): Promise<StoredFrame[]> {
    const bytes = await readFile(this.path(start));
    const frames: StoredFrame[] = [];
    for (let at = 0, header = checkFrame(bytes, at); header; header = checkFrame(bytes, at)) {
      frames.push({ ...header, bytes: bytes.subarray(at, at + header.frameBytes) });
      at += header.frameBytes;
    }
    return frames;
  }

  /** Removes the segments that end by `offset` and were last written before `timeMs`. */
  async removeBefore(offset: number, timeMs: number): Promise<void> {
    while ((this.starts[1] ?? Infinity) <= offset) {
      const path = this.path(this.starts[0] ?? 0);
      if ((await stat(path)).mtimeMs >= timeMs) return;
      this.starts.shift();
      await rm(path);
    }
  }

  /** The last of these may be growing. Retention goes by their times, so those are kept. */
  async copyTo(directory: string, starts: readonly number[], lastBytes: number): Promise<void> {
    for (const start of starts)
      await cp(this.path(start), pathOf(directory, start), { preserveTimestamps: true });
    await truncate(pathOf(directory, starts.at(-1) ?? 0), lastBytes);
  }

  path(start: number): string {
    return pathOf(this.directory, start);
  }

  close(): Promise<void> {
    return this.active.close();
  }

  /** Cuts off a write that a crash tore. The bytes are kept aside, in case they were damage instead. */
  async #recoverTail(): Promise<void> {
    const path = this.path(this.end);
    for (const frame of await this.frames(this.end)) {
      this.activeBytes += frame.frameBytes;
      this.end = frame.offset + frame.count;
    }
    if ((await this.active.stat()).size > this.activeBytes) {
      const rest = (await readFile(path)).subarray(this.activeBytes);
      if (rest.some((_, at) => checkFrame(rest, at))) {
        throw new Error(
          `${path} is damaged at byte ${this.activeBytes}, with records after it. Restore it, or cut it there to give them up`,
        );
      }
      await writeFile(`${path}.torn-${this.activeBytes}`, rest);
      await this.active.truncate(this.activeBytes);
    }
    // A killed process may have written frames that it never synced, and they are about to be read.
    await this.active.datasync();
  }
}

function pathOf(directory: string, start: number): string {
  return join(directory, `${String(start).padStart(16, "0")}.log`);
}

async function openForAppend(path: string): Promise<FileHandle> {
  const file = await open(path, "a");
  await syncPath(dirname(path));
  return file;
}

/** A new or renamed file survives a power loss only once its directory is synced too. */
export async function syncPath(path: string): Promise<void> {
  const handle = await open(path, "r");
  await handle.sync().finally(() => handle.close());
}
