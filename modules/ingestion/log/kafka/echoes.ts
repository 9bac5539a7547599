import { sizeOf } from "../frame.ts";
import type { Entry } from "../log.ts";
import type { Producer } from "./client/producer.ts";
import type { Span } from "./client/queue.ts";
import type { Cursor } from "./cursor.ts";

/** Past this, entries are read back from Kafka. The intake keeps well below it, unless the tables stand still. */
const CHARS_MAX = 16 * 2 ** 20;

interface Echo {
  readonly entry: Entry;
  /** By partition key. */
  readonly spans: ReadonlyMap<string, Span>;
}

/**
 * Entries from their append until they are read. A reader that stands at an entry's start in all its partitions gets
 * the very object back, and so has nothing to inflate or parse. It is kept from reading into one meanwhile.
 */
export class Echoes {
  /** Appends whose offsets are not yet known. */
  underWay = 0;
  #echoes: Echo[] = [];
  /** By partition key, where the last finished append ended. */
  readonly #ends = new Map<string, number>();
  #chars = 0;

  constructor(private readonly producer: Producer) {}

  /** With no entry, it notes only that these offsets are written. */
  add(entry: Entry | null, spans: ReadonlyMap<string, Span>): void {
    for (const [key, { end }] of spans) this.#ends.set(key, Math.max(end, this.#ends.get(key) ?? 0));
    const isWhole = spans.values().every(({ first, end, count }) => end - first === count);
    if (!entry || !isWhole || this.#chars >= CHARS_MAX) return;
    this.#echoes.push({ entry, spans });
    this.#chars += sizeOf(entry);
  }

  /** The next entry, if the cursors stand at it. They are moved past it. */
  take(cursors: ReadonlyMap<string, Cursor>): Entry | null {
    for (let echo = this.#echoes[0]; echo; echo = this.#echoes[0]) {
      const leads = Array.from(
        echo.spans,
        ([key, { first }]) => first - (cursors.get(key)?.next ?? Infinity),
      );
      const isPassed = leads.some((lead) => lead < 0);
      if (!isPassed && leads.some((lead) => lead > 0)) return null;
      this.#echoes.shift();
      this.#chars -= sizeOf(echo.entry);
      if (isPassed) continue;
      for (const [key, { end }] of echo.spans) cursors.get(key)?.seek(end);
      return echo.entry;
    }
    return null;
  }

  /** An entry that cannot be reached in one partition must not hold back the others. It is read back from Kafka. */
  dropPast(key: string, offset: number): void {
    this.#echoes = this.#echoes.filter(({ spans }) => (spans.get(key)?.first ?? -1) < offset);
    this.#chars = this.#echoes.reduce((sum, { entry }) => sum + sizeOf(entry), 0);
  }

  /** How far a cursor may read. A fetch can bring an entry before its append has heard where it went. */
  limitOf({ partition, next, batches }: Cursor): number {
    for (const { spans } of this.#echoes) {
      const first = spans.get(partition.key)?.first ?? -1;
      if (first >= next) return first;
    }
    if (this.underWay === 0) return Infinity;
    const ownId = this.producer.idIn(partition);
    const written = this.#ends.get(partition.key) ?? 0;
    const early = batches.find(({ producerId, end }) => producerId === ownId && end > written);
    return early ? Math.max(early.first, written) : Infinity;
  }
}
