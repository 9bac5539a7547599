import { distance, type LogReader, type Parcel, type Position } from "../ingestion/mod.ts";
import type { BatchMark, Sink, TableChanges } from "../olap/mod.ts";

/** Enough to keep computing while the sink pauses to tidy its files. */
export const BYTES_IN_FLIGHT_MAX = 128 * 2 ** 20;
const ROW_BYTES = 200;

/** Where an engine's batches go: a sink, or for a shard its journal, the other shards and its rows of a sink. */
export interface Destination
  extends Pick<Sink, "writesInFlightMax" | "lastBatches" | "announced" | "sync" | "expire" | "query"> {
  write(mark: BatchMark, tables: readonly TableChanges[], parcels?: readonly Parcel[]): Promise<void>;
}

export interface Batch {
  readonly mark: BatchMark;
  readonly tables: readonly TableChanges[];
  readonly parcels?: readonly Parcel[] | undefined;
}

/** What a batch was made from. */
export interface Input {
  readonly bytes: number;
  /** When its last record arrived. */
  readonly newestMs: number;
}

export type DeliveryListener = (tables: readonly TableChanges[]) => void;

/** The batches on their way into the sink, and how far that leaves queries behind the log. */
export class Deliveries {
  /** Resolves once the sink has every batch sent so far. Once it rejects, it always will. */
  all: Promise<void> = Promise.resolve();
  readonly listeners = new Set<DeliveryListener>();
  readonly #inFlight: Promise<void>[] = [];
  #bytesInFlight = 0;
  #behindSinceMs: number | null = null;

  constructor(
    private readonly sink: Destination,
    private readonly log: LogReader,
    private readonly now: () => number,
    private deliveredTo: Position,
    private readonly bytesInFlightMax: number,
  ) {
    this.appended();
  }

  /** The log may have more. */
  appended(): void {
    if (distance(this.deliveredTo, this.log.knownEnd) > 0) this.#behindSinceMs ??= this.now();
  }

  /** The age of the oldest record that is acknowledged but not yet in the sink, or a little more. */
  get lagMs(): number {
    return this.#behindSinceMs === null ? 0 : Math.max(0, this.now() - this.#behindSinceMs);
  }

  /** Resolves once every batch sent so far would survive a crash. */
  readonly stored = (): Promise<void> => this.all.then(() => this.sink.sync?.());

  /** Resolves once the sink has begun on the batch. */
  async send({ mark, tables, parcels }: Batch, { bytes, newestMs }: Input): Promise<void> {
    while (
      this.#inFlight.length >= this.sink.writesInFlightMax ||
      this.#bytesInFlight >= this.bytesInFlightMax
    ) {
      await this.#inFlight[0];
    }
    const weight = tables.reduce((sum, { changes }) => sum + changes.length * ROW_BYTES, bytes);
    this.#bytesInFlight += weight;
    this.all = Promise.all([this.all, this.sink.write(mark, tables, parcels)]).then(() => {
      for (const listener of this.listeners) listener(tables);
      this.deliveredTo = mark.to;
      const caughtUp = distance(mark.to, this.log.knownEnd) === 0;
      this.#behindSinceMs = caughtUp ? null : newestMs || this.#behindSinceMs;
      this.#bytesInFlight -= weight;
      this.#inFlight.shift();
    });
    this.all.catch(() => {});
    this.#inFlight.push(this.all);
  }
}
