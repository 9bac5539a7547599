import { countOf, entryOf, sizeOf } from "./frame.ts";
import { type Entry, LogGap, type ReadLimits, type Run } from "./log.ts";
import type { Segments, StoredFrame } from "./segments.ts";

/** The disk log's only one. */
export const PARTITION = "0";

/** One reader's way through the disk log: from memory where it can be, and otherwise a segment at a time. */
export class Cursor {
  /** The segment being read from disk. */
  #frames = new Map<number, StoredFrame>();

  /** `inMemory` gives the entry at an offset, or the number of offsets to pass there. */
  constructor(
    private readonly segments: Segments,
    private readonly inMemory: (offset: number) => Entry | number | undefined,
  ) {}

  async read(from: number, { bytesMax, until }: ReadLimits): Promise<Run> {
    const end = Math.min(this.segments.end, until ? (until[PARTITION] ?? 0) : Infinity);
    const entries: Entry[] = [];
    let offset = from;
    for (let bytes = 0; offset < end && bytes < bytesMax; ) {
      const found = this.inMemory(offset);
      if (found !== undefined) this.#frames.clear();
      if (typeof found === "number") {
        offset += found;
        continue;
      }
      const entry = found ?? (await this.#fromDisk(offset));
      entries.push(entry);
      offset += countOf(entry);
      bytes += sizeOf(entry);
    }
    if (offset >= this.segments.end) this.#frames.clear();
    return { entries, to: { [PARTITION]: offset } };
  }

  async #fromDisk(offset: number): Promise<Entry> {
    const start = this.segments.starts.findLast((first) => first <= offset);
    if (start === undefined) {
      throw new LogGap(
        `Cannot read the log from record ${offset}: retention has removed all before ${this.segments.starts[0]}`,
      );
    }
    if (!this.#frames.has(offset)) {
      this.#frames = new Map((await this.segments.frames(start)).map((frame) => [frame.offset, frame]));
    }
    const frame = this.#frames.get(offset);
    if (!frame)
      throw new Error(`Cannot read the log at record ${offset}: ${this.segments.path(start)} is damaged`);
    return entryOf(frame.bytes);
  }
}
