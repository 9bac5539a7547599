import { Cursor, PARTITION } from "./cursor.ts";
import { countOf, sizeOf } from "./frame.ts";
import type { Entry, LogReader } from "./log.ts";
import type { Segments } from "./segments.ts";

/** A follower that is further behind than this reads from disk. */
const RECENT_BYTES_MAX = 8 * 2 ** 20;

interface Claim {
  /** Null is all of them. */
  readonly source: string | null;
  /** It needs nothing before this offset. */
  released: number;
}

/** The disk log's other readers, which share its latest entries in memory. */
export class Followers {
  readonly #claims = new Set<Claim>();
  /** By offset. Of an entry that nobody followed, only its count of offsets. */
  readonly #recent = new Map<number, Entry | { readonly source: string; readonly count: number }>();
  #recentBytes = 0;

  constructor(
    private readonly log: Pick<LogReader, "end" | "knownEnd" | "onAppend">,
    private readonly segments: Segments,
  ) {}

  get earliestNeeded(): number {
    return Math.min(...Array.from(this.#claims, ({ released }) => released));
  }

  open(source: string | null): LogReader {
    const { log, segments } = this;
    const claim: Claim = { source, released: 0 };
    const cursor = new Cursor(segments, (offset) => {
      const kept = this.#recent.get(offset);
      if (!kept || "records" in kept) return kept;
      return wants(claim, kept) ? undefined : kept.count;
    });
    this.#claims.add(claim);
    return {
      async read(from, limits) {
        const earliest = from[PARTITION] === undefined && !limits.until ? (segments.starts[0] ?? 0) : 0;
        const { entries, to } = await cursor.read(from[PARTITION] ?? earliest, limits);
        const own = entries.filter((entry) => wants(claim, entry));
        return { entries: own, to, ...(earliest > 0 && { began: { [PARTITION]: earliest } }) };
      },
      end: () => log.end(),
      get knownEnd() {
        return log.knownEnd;
      },
      onAppend: (listener) => log.onAppend(listener),
      async release(before) {
        claim.released = before[PARTITION] ?? 0;
      },
      close: async () => {
        this.#claims.delete(claim);
        if (this.#claims.size === 0) this.#forget(0);
      },
    };
  }

  /** Takes the entries just written, by offset. */
  remember(entries: ReadonlyMap<number, Entry>): void {
    if (this.#claims.size === 0) return;
    for (const [offset, entry] of entries) {
      const { source } = entry;
      // A copy, since the main reader's decoded rows live as long as the entry that it was given.
      const kept = this.#claims.values().some((claim) => wants(claim, entry))
        ? { ...entry }
        : { source, count: countOf(entry) };
      this.#recent.set(offset, kept);
      this.#recentBytes += weightOf(kept);
    }
    this.#forget(RECENT_BYTES_MAX);
  }

  #forget(bytesMax: number): void {
    for (const [offset, kept] of this.#recent) {
      if (this.#recentBytes <= bytesMax) return;
      this.#recent.delete(offset);
      this.#recentBytes -= weightOf(kept);
    }
  }
}

const wants = (claim: Claim, { source }: { readonly source: string }): boolean =>
  claim.source === null || claim.source === source;

const weightOf = (kept: Entry | { readonly count: number }): number =>
  200 + ("records" in kept ? sizeOf(kept) : 0);
