import { distance, furthest, type Position } from "../ingestion/mod.ts";
import type { Marks } from "./standing.ts";

/** Past this the newest takes on later records too, which only makes their lag seem longer. */
const TRACERS_MAX = 100;

interface Tracer {
  /** In the log proper. */
  input: Position;
  /** That, and the parcels that may have come of it so far. */
  reach: Position;
  hopsLeft: number;
  readonly sinceMs: number;
}

/**
 * Tells when all that comes of some records is visible, while more keep coming. Once the shards have passed them,
 * their parcels are among those sent so far. Once the shards have passed those, so are the parcels made of them.
 */
export class Tracers {
  /** All before here can be queried. */
  settled: Position = {};
  readonly #tracers: Tracer[] = [];

  /** `hops` is the most boundaries that a record's effects pass. */
  constructor(private readonly hops: number) {}

  /** When the oldest record that may not be visible was first known of. */
  get sinceMs(): number | undefined {
    return this.#tracers[0]?.sinceMs;
  }

  follow(end: Position, nowMs: number): void {
    const newest = this.#tracers.at(-1);
    const known = newest?.input ?? this.settled;
    if (distance(known, end) === 0) return;
    const input = furthest(known, end);
    const start = { input, reach: input, hopsLeft: this.hops + 1 };
    if (newest && this.#tracers.length >= TRACERS_MAX) Object.assign(newest, start);
    else this.#tracers.push({ ...start, sinceMs: nowMs });
  }

  advance({ passed, parcelsEnd, settled }: Marks): void {
    for (const tracer of this.#tracers) {
      while (tracer.hopsLeft > 0 && distance(passed, tracer.reach) === 0)
        if (--tracer.hopsLeft > 0) tracer.reach = furthest(tracer.input, parcelsEnd);
    }
    const last = this.#tracers.findLastIndex(
      ({ hopsLeft, reach }) => hopsLeft === 0 && distance(settled, reach) === 0,
    );
    this.settled = this.#tracers.splice(0, last + 1).at(-1)?.input ?? this.settled;
  }
}
