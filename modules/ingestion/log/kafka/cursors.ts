import { sizeOf } from "../frame.ts";
import type { Entry, Position } from "../log.ts";
import type { Partition } from "./catalog.ts";
import { rotated } from "./client/rounds.ts";
import { Cursor } from "./cursor.ts";
import type { Echoes } from "./echoes.ts";
import { entriesOf } from "./messages.ts";
import { PARCELS } from "./subscription.ts";

/** Where one reader stands in all its partitions, and what it can take there. */
export class Cursors {
  /** By partition key. */
  all: ReadonlyMap<string, Cursor> = new Map();
  /** Set during a replay. */
  until: Position | undefined;
  /** The earliest offset of each partition that was read without being named. */
  readonly beginnings: Record<string, number> = {};
  /** Also has the partitions that have no cursor. Null before the first read. */
  #position: Record<string, number> | null = null;
  #turn = 0;

  /** A null `source` is all of them. A shard `takes` only its own partitions. */
  constructor(
    readonly source: string | null,
    readonly echoes?: Echoes,
    private readonly takes = (partition: Partition): boolean => partition.source !== PARCELS,
  ) {}

  /** Those that a read would move. */
  get active(): Cursor[] {
    const { until } = this;
    if (!this.#position) return [];
    return [...this.all.values()].filter(({ partition }) =>
      until ? partition.key in until : partition.isRead,
    );
  }

  get position(): Position {
    const position = this.#position ?? {};
    for (const cursor of this.active) if (this.isPlaced(cursor)) position[cursor.partition.key] = cursor.next;
    return { ...position };
  }

  get ready(): Cursor[] {
    return this.active.filter((cursor) => cursor.batches.length > 0 && cursor.next < this.#limitOf(cursor));
  }

  /** Whether it is known where it must begin. */
  isPlaced({ partition }: Cursor): boolean {
    return this.until !== undefined || partition.key in (this.#position ?? {});
  }

  endOf({ partition }: Cursor): number {
    return this.until ? (this.until[partition.key] ?? 0) : Infinity;
  }

  cover(partitions: Iterable<Partition>): void {
    if (this.#position) this.#position = this.position;
    const mine = [...partitions].filter(
      (partition) => this.takes(partition) && this.#reads(partition.source),
    );
    this.all = new Map(
      mine.map((partition) => [partition.key, this.all.get(partition.key) ?? new Cursor(partition)]),
    );
  }

  /** Says whether this is anything but the continuation of the last read. */
  standAt(from: Position, until: Position | undefined): boolean {
    let hasMoved = until !== this.until;
    const position = { ...(until ? {} : this.beginnings), ...from };
    this.#position = position;
    this.until = until;
    for (const cursor of this.active) {
      const offset = position[cursor.partition.key] ?? 0;
      hasMoved ||= offset !== cursor.next;
      cursor.seek(offset);
    }
    return hasMoved;
  }

  move(key: string, offset: number): void {
    if (this.#position) this.#position[key] = offset;
    this.all.get(key)?.seek(offset);
  }

  /** Adds entries of about `charsMax`, with an equal share for each partition that has any. Gives their size. */
  take(entries: Entry[], charsMax: number): number {
    let chars = 0;
    while (chars < charsMax) {
      const echo = this.until ? null : this.echoes?.take(this.all);
      if (echo) {
        entries.push(echo);
        chars += sizeOf(echo);
        continue;
      }
      const { ready } = this;
      if (ready.length === 0) break;
      const share = (charsMax - chars) / ready.length;
      for (const cursor of rotated(ready, this.#turn++)) {
        if (chars >= charsMax) break;
        const taken = cursor.take(this.#limitOf(cursor), share);
        for (const entry of entriesOf(cursor.partition, taken.messages))
          if (this.#reads(entry.source)) entries.push(entry);
        chars += taken.chars;
      }
    }
    return chars;
  }

  #reads(source: string | null): boolean {
    return this.source === null || source === null || source === PARCELS || this.source === source;
  }

  #limitOf(cursor: Cursor): number {
    return this.until || !this.echoes ? this.endOf(cursor) : this.echoes.limitOf(cursor);
  }
}
