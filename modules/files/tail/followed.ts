import { type Lines, RECORD_BYTES_MAX, wholeLines } from "../../ingestion/mod.ts";
import { type Bookmark, holdsIn, MARK_BYTES, markOf } from "./bookmark.ts";
import { inodeOf, type Sighting, sight } from "./listing.ts";
import { LogFile } from "./log-file.ts";

/** One turn can tell whether a line is too long. */
const TURN_BYTES = RECORD_BYTES_MAX + 1;
/** A file that has not been written for this long is closed, and if it was rotated, taken to be finished. */
const QUIET_MS = 60_000;

/** One file on disk, under whatever name, and how far it has been read. */
export class Followed {
  /** It has been removed or moved away, and is read only because it is still open. */
  isLost = false;
  #file: LogFile | null = null;

  /** @param readAt The file's `version` when it was last read to its end. */
  constructor(
    readonly id: string,
    public seen: Sighting,
    public bookmark: Bookmark,
    public readAt = "",
  ) {}

  get hasNews(): boolean {
    return this.readAt !== versionOf(this.seen);
  }

  /** Looks again, since no scan runs while the warehouse holds a reader back. A compressed file counts whole until it is finished. */
  async bytesBehind(): Promise<number> {
    const now = await sight(this.seen.path, false);
    const { size } = now?.inode === this.seen.inode ? now : this.seen;
    if (this.seen.path.endsWith(".gz")) return this.hasNews ? size : 0;
    return size < this.bookmark.offset ? size : size - this.bookmark.offset;
  }

  /** For a file that has lost its name: whether it is still open here, and may have more to give. */
  async lingers(): Promise<boolean> {
    const stats = await this.#file?.input.handle.stat();
    if (!stats) return false;
    this.isLost = true;
    this.seen = { ...this.seen, size: stats.size, modifiedMs: Math.floor(stats.mtimeMs), isRotated: true };
    return true;
  }

  /**
   * Hands over the next whole lines, and moves past them once `deliver` has resolved.
   * False if the file no longer holds what was read from it.
   */
  async readSome(deliver: (lines: Lines) => Promise<unknown>): Promise<boolean> {
    const [version, isFinal] = [versionOf(this.seen), isFinished(this.seen)];
    const { offset, head, before } = this.bookmark;
    const file = await this.#checkedFile();
    if (!file) return false;
    // Checked again in one read with what is new, so that no truncation can come between them.
    const known = Math.min(offset, MARK_BYTES);
    const bytes = await file.read(offset - known, known + TURN_BYTES);
    if (markOf(bytes.subarray(0, known)) !== before) return false;

    const isEnd = bytes.length < known + TURN_BYTES;
    const isLast = isEnd && (isFinal || file.input.isGzip);
    const { lines, used, place } = wholeLines(bytes.subarray(known), this.bookmark, isLast);
    if (lines.bytes.length > 0) await deliver(lines);
    const read = bytes.subarray(0, known + used);
    this.bookmark = {
      ...place,
      offset: offset + used,
      head: offset < MARK_BYTES ? markOf(read.subarray(0, MARK_BYTES)) : head,
      before: markOf(read.subarray(-MARK_BYTES)),
    };
    if (isEnd) this.readAt = version;
    // Whether a file is compressed shows only when it is opened with something in it.
    if (isEnd && (isQuiet(this.seen) || this.seen.path.endsWith(".gz"))) await this.close();
    return true;
  }

  async closeIfQuiet(): Promise<void> {
    if (isQuiet(this.seen) && !this.hasNews) await this.close();
  }

  async close(): Promise<void> {
    const file = this.#file;
    this.#file = null;
    await file?.[Symbol.asyncDispose]();
  }

  /** Null if the name has passed to another file since it was seen, or the bookmark no longer holds. */
  async #checkedFile(): Promise<LogFile | null> {
    // Going back in a compressed file would inflate it all again.
    if (this.#file?.input.isGzip) return this.#file;
    this.#file ??= await LogFile.open(this.seen.path);
    const file = this.#file;
    if (inodeOf(await file.input.handle.stat({ bigint: true })) !== this.seen.inode) return null;
    return (await holdsIn(this.bookmark, file, await file.read(0, MARK_BYTES))) ? file : null;
  }
}

const isQuiet = ({ modifiedMs }: Sighting): boolean => Date.now() - modifiedMs > QUIET_MS;

/** Nobody will finish its last line. */
const isFinished = (seen: Sighting): boolean => seen.isRotated && isQuiet(seen);

/** Changes whenever there may be more to read. */
export const versionOf = (seen: Sighting): string => `${seen.size} ${seen.modifiedMs} ${isFinished(seen)}`;
