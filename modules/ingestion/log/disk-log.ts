import { Buffer } from "node:buffer";
import pLimit from "p-limit";
import { Cursor, PARTITION } from "./cursor.ts";
import { Followers } from "./followers.ts";
import { compressEntry, countOf, frameOf, sizeOf } from "./frame.ts";
import type { Entry, Log, LogReader, Position, ReadLimits, Run } from "./log.ts";
import { Segments } from "./segments.ts";

export interface DiskLogOptions {
  /** Infinity keeps records for ever. */
  readonly retentionMs: number;
  readonly segmentBytesMax?: number;
  readonly now?: () => number;
}

const SEGMENT_BYTES_MAX = 16 * 2 ** 20;
/** Retention removes whole segments, so a quiet log must not stay in one. */
const SEGMENT_AGE_MAX_MS = 3_600_000;
/** Past this, unread entries are read back from disk. The intake keeps well below it, unless the tables stand still. */
const UNREAD_BYTES_MAX = 16 * 2 ** 20;

interface Pending {
  readonly entry: Entry;
  readonly payload: Promise<Buffer>;
}

/** The embedded log: one partition of compressed, checksummed frames. Appends that overlap share a sync. */
export class DiskLog implements Log {
  /** Entries by offset, from their append until they are read. The reader gets the very objects appended. */
  readonly #unread = new Map<number, Entry>();
  #unreadBytes = 0;
  readonly #cursor: Cursor;
  readonly #followers: Followers;
  #group: { readonly pending: Pending[]; readonly written: Promise<Position> } | null = null;
  readonly #inTurn = pLimit(1);
  #segmentBeganMs = -Infinity;
  readonly #listeners = new Set<() => void>();

  private constructor(
    private readonly segments: Segments,
    private readonly options: Required<DiskLogOptions>,
  ) {
    this.#cursor = new Cursor(segments, (offset) => this.#takeUnread(offset));
    this.#followers = new Followers(this, segments);
  }

  static async open(directory: string, options: DiskLogOptions): Promise<DiskLog> {
    return new DiskLog(await Segments.open(directory), {
      segmentBytesMax: SEGMENT_BYTES_MAX,
      now: Date.now,
      ...options,
    });
  }

  /** Whether the log in a folder has never had a record. */
  static isBlank(directory: string): Promise<boolean> {
    return Segments.areBlank(directory);
  }

  append(entry: Entry): Promise<Position> {
    if (countOf(entry) === 0) return this.end();
    if (!this.#group) {
      const pending: Pending[] = [];
      this.#group = { pending, written: this.#inTurn(() => this.#write(pending)) };
    }
    this.#group.pending.push({ entry, payload: compressEntry(entry) });
    return this.#group.written;
  }

  read(from: Position, limits: ReadLimits): Promise<Run> {
    const start = from[PARTITION] ?? 0;
    // After a rebuild the reader goes on from where a follower came to.
    for (const offset of this.#unread.keys()) {
      if (offset >= start) break;
      this.#takeUnread(offset);
    }
    return this.#cursor.read(start, limits);
  }

  follow(source: string | null): Promise<LogReader> {
    // In turn, so that its first segment is not being removed.
    return this.#inTurn(async () => this.#followers.open(source));
  }

  async end(): Promise<Position> {
    return this.knownEnd;
  }

  get knownEnd(): Position {
    return { [PARTITION]: this.segments.end };
  }

  onAppend(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async release(before: Position): Promise<void> {
    const { retentionMs, now } = this.options;
    if (retentionMs === Infinity) return;
    // A follower that closes in the meantime still needs its records at the next start.
    const needed = Math.min(before[PARTITION] ?? 0, this.#followers.earliestNeeded);
    await this.#inTurn(async () => {
      const aged = now() - this.#segmentBeganMs >= Math.min(retentionMs, SEGMENT_AGE_MAX_MS);
      if (aged && this.segments.activeBytes > 0) await this.segments.roll();
      await this.segments.removeBefore(Math.min(needed, this.#followers.earliestNeeded), now() - retentionMs);
    });
  }

  async copyTo(directory: string): Promise<void> {
    const { segments } = this;
    const [starts, lastBytes] = await this.#inTurn(
      () => [[...segments.starts], segments.activeBytes] as const,
    );
    await segments.copyTo(directory, starts, lastBytes);
  }

  close(): Promise<void> {
    return this.#inTurn(() => this.segments.close());
  }

  async #write(pending: readonly Pending[]): Promise<Position> {
    this.#group = null;
    if (this.segments.activeBytes >= this.options.segmentBytesMax) await this.segments.roll();
    if (this.segments.activeBytes === 0) this.#segmentBeganMs = this.options.now();
    const frames: Buffer[] = [];
    const placed = new Map<number, Entry>();
    let end = this.segments.end;
    for (const { entry, payload } of pending) {
      frames.push(frameOf(await payload, end, countOf(entry)));
      placed.set(end, entry);
      end += countOf(entry);
    }
    await this.segments.append(Buffer.concat(frames), end);
    for (const [offset, entry] of placed) {
      if (this.#unreadBytes >= UNREAD_BYTES_MAX) break;
      this.#unread.set(offset, entry);
      this.#unreadBytes += sizeOf(entry);
    }
    this.#followers.remember(placed);
    for (const listener of this.#listeners) listener();
    return { [PARTITION]: end };
  }

  #takeUnread(offset: number): Entry | undefined {
    const entry = this.#unread.get(offset);
    if (!entry) return undefined;
    this.#unread.delete(offset);
    this.#unreadBytes -= sizeOf(entry);
    return entry;
  }
}
