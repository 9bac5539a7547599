import { type Cluster, leaderless, nameOf } from "./client/cluster.ts";
import type { Connections } from "./client/connections.ts";
import { CODES, check } from "./client/errors.ts";
import { fetchFrom } from "./client/fetch.ts";
import { rotated } from "./client/rounds.ts";
import type { Cursor } from "./cursor.ts";

/** A waiting fetch holds its connection, so this is how long a partition that was left out of it may have to wait. */
const WAIT_MS = { usual: 500, whileSomeAreFull: 50 };
const PARTITION_BYTES = { min: 16 * 1024, max: 2 ** 20 };

export interface PrefetcherOptions {
  /** As fetched, so mostly compressed. Past this, only cursors that have nothing get more. */
  readonly bytesMax: number;
  /** Those that are being read. */
  cursors(): Cursor[];
  onFetched(): void;
  /** Nothing from `offset` on can be read until it ends. */
  onOpenTransaction(key: string, offset: number): void;
  onFailure(error: unknown): void;
}

/** Keeps one fetch under way at each leader, for all of a reader's partitions there. */
export class Prefetcher {
  readonly #connections: Connections;
  readonly #busy = new Set<string | undefined>();
  #turn = 0;
  #stopped = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly options: PrefetcherOptions,
  ) {
    this.#connections = cluster.connect();
  }

  fill(): void {
    if (this.#stopped) return;
    for (const leader of new Set(this.#hungry.map((cursor) => this.#leaderOf(cursor))).difference(
      this.#busy,
    )) {
      this.#busy.add(leader);
      this.cluster
        .persist(() => this.#fetch(leader))
        .then(
          () => {
            this.#busy.delete(leader);
            this.fill();
          },
          (error: unknown) => {
            if (!this.#stopped) this.options.onFailure(error);
            this.close();
          },
        );
    }
  }

  close(): void {
    this.#stopped = true;
    this.#connections.close();
  }

  get #hungry(): Cursor[] {
    const cursors = this.options.cursors();
    const hasRoom = cursors.reduce((sum, { bytes }) => sum + bytes, 0) < this.options.bytesMax;
    return cursors.filter(({ bytes, isOutOfRange }) => !isOutOfRange && (hasRoom || bytes === 0));
  }

  /** A topic that was made again has other records at the same offsets. */
  #leaderOf({ partition }: Cursor): string | undefined {
    const id = this.cluster.metadata.topics.get(partition.topic)?.id;
    return id && partition.topicId && id !== partition.topicId ? undefined : this.cluster.leaderOf(partition);
  }

  async #fetch(leader: string | undefined): Promise<void> {
    const { bytesMax, cursors, onFetched, onOpenTransaction } = this.options;
    const [all, hungry] = [cursors(), this.#hungry];
    const led = hungry.filter((cursor) => this.#leaderOf(cursor) === leader);
    if (led.length === 0 || this.#stopped) return;
    if (leader === undefined) throw leaderless(led.map(({ partition }) => partition));

    const wanted = rotated(led, this.#turn++).map((cursor) => ({
      ...cursor.partition,
      offset: cursor.fetched,
      cursor,
    }));
    const share = Math.floor(bytesMax / all.length);
    const answers = await fetchFrom((request) => this.#connections.send(leader, request), wanted, {
      waitMs: hungry.length < all.length ? WAIT_MS.whileSomeAreFull : WAIT_MS.usual,
      bytesMax,
      partitionBytesMax: Math.min(Math.max(share, PARTITION_BYTES.min), PARTITION_BYTES.max),
    });
    for (const { cursor, offset } of wanted) {
      const { partition } = cursor;
      const answer = answers.get(nameOf(partition));
      if (answer?.errorCode === CODES.offsetOutOfRange) cursor.isOutOfRange = offset === cursor.fetched;
      if (answer?.errorCode !== 0) continue;
      cursor.add(offset, answer.batches());
      partition.knownEnd = Math.max(partition.knownEnd, answer.stableEnd);
      if (answer.hasOpenTransaction) onOpenTransaction(partition.key, answer.stableEnd);
    }
    onFetched();
    // The others may have partitions that have just moved to them.
    this.fill();
    for (const [name, { errorCode }] of answers)
      if (errorCode !== CODES.offsetOutOfRange) check(errorCode, `read ${name}`);
  }
}
