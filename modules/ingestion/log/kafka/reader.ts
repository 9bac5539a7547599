import { Unavailable } from "../../../links/mod.ts";
import { distance, type Entry, type LogReader, type Position, type ReadLimits, type Run } from "../log.ts";
import { Audit, type AuditParts } from "./audit.ts";
import type { Partition } from "./catalog.ts";
import type { Cursors } from "./cursors.ts";
import { Prefetcher } from "./prefetcher.ts";

/** Reads the topics from whatever position it is given. It goes by no group, and commits nothing. */
export class KafkaReader implements LogReader {
  readonly #listeners = new Set<() => void>();
  readonly #audit: Audit;
  readonly #prefetcher: Prefetcher;
  /** Wakes a replay. */
  #changed = Promise.withResolvers<void>();
  #failure: { readonly error: unknown } | null = null;

  constructor(
    protected readonly parts: AuditParts,
    private readonly cursors: Cursors,
    prefetchBytesMax: number,
  ) {
    this.#audit = new Audit(parts, cursors);
    this.#prefetcher = new Prefetcher(parts.cluster, {
      bytesMax: prefetchBytesMax,
      cursors: () => cursors.active.filter((cursor) => cursor.fetched < cursors.endOf(cursor)),
      onFetched: () => this.announce(),
      onOpenTransaction: (key, offset) => cursors.echoes?.dropPast(key, offset),
      onFailure: (error) => this.fail(error),
    });
    parts.catalog.listeners.add(this.#followCatalog);
    this.#followCatalog();
  }

  async read(from: Position, { bytesMax, until, whole = false }: ReadLimits): Promise<Run> {
    const { cursors } = this;
    if (cursors.standAt(from, until)) this.#audit.isInDoubt = true;
    const entries: Entry[] = [];
    for (let chars = 0; ; ) {
      this.#changed = Promise.withResolvers();
      // `Unavailable` means that Freshet is stopping, which needs nothing more unless it is in a replay.
      if (this.#failure && (until || !(this.#failure.error instanceof Unavailable)))
        throw this.#failure.error;
      while (this.#audit.isDue) entries.push(...(await this.#audit.run(whole)));
      chars += cursors.take(entries, bytesMax - chars);
      this.#prefetcher.fill();
      if (!until || chars >= bytesMax || distance(cursors.position, until) === 0) break;
      if (!this.#audit.isDue) await this.#changed.promise;
    }
    const began = Object.entries(cursors.beginnings).filter(
      ([key, offset]) => !until && offset > 0 && !(key in from),
    );
    return { entries, to: cursors.position, ...(began.length > 0 && { began: Object.fromEntries(began) }) };
  }

  async end(): Promise<Position> {
    const { cluster, catalog } = this.parts;
    await cluster.attempt(() => catalog.refresh().then(() => catalog.measure(this.#partitions)));
    return this.knownEnd;
  }

  get knownEnd(): Position {
    return Object.fromEntries(this.#partitions.map(({ key, knownEnd }) => [key, knownEnd]));
  }

  onAppend(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async release(_before: Position): Promise<void> {}

  async close(): Promise<void> {
    this.parts.catalog.listeners.delete(this.#followCatalog);
    this.#prefetcher.close();
    this.fail(new Unavailable("The log is closed"));
  }

  /** Calls the listeners if a read would get further, or if `appended` is past this reader. */
  protected announce(appended: Position = {}): void {
    const { position, ready, active } = this.cursors;
    this.#changed.resolve();
    if (
      distance(position, appended) > 0 ||
      ready.length > 0 ||
      active.some(({ isOutOfRange }) => isOutOfRange)
    )
      this.#wake();
  }

  /** Every read from now on throws this. */
  protected fail(error: unknown): void {
    this.#failure ??= { error };
    this.#changed.resolve();
    if (!(error instanceof Unavailable)) this.#wake();
  }

  #wake(): void {
    this.#changed.resolve();
    for (const listener of this.#listeners) listener();
  }

  get #partitions(): Partition[] {
    return Array.from(this.cursors.all.values(), ({ partition }) => partition).filter(({ isRead }) => isRead);
  }

  readonly #followCatalog = (): void => {
    this.cursors.cover(this.parts.catalog.partitions.values());
    if (this.#audit.deletions.length > 0) this.#wake();
    this.#prefetcher.fill();
  };
}
