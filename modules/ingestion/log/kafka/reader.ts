import { type Notices, Unavailable } from "../../../links/mod.ts";
import { sizeOf } from "../frame.ts";
import { distance, type Entry, type LogReader, type Position, type Run } from "../log.ts";
import { type AuditParts, deletionsAt, gapIn, rangesOf } from "./audit.ts";
import { knownEndOf, type Partition, topicOf } from "./catalog.ts";
import { Cursor } from "./cursor.ts";
import type { Echoes } from "./echoes.ts";
import { accountOf, type Loss } from "./losses.ts";
import { entriesOf } from "./messages.ts";
import { Prefetcher } from "./prefetcher.ts";

export interface ReaderParts extends AuditParts {
  readonly notices: Notices;
  readonly prefetchBytesMax: number;
  /** Null for all. */
  readonly source: string | null;
  readonly echoes?: Echoes;
}

/** Reads the topics from whatever position it is given. It goes by no group, and commits nothing. */
export class KafkaReader implements LogReader {
  /** By partition key. */
  #cursors = new Map<string, Cursor>();
  /** The earliest offset of each partition that was read without being named. */
  readonly #beginnings = new Map<string, number>();
  readonly #listeners = new Set<() => void>();
  readonly #prefetcher: Prefetcher;
  /** Where the read under way, or else the last, has come to. Null before the first. */
  #position: Record<string, number> | null = null;
  #until: Position | undefined;
  /** Kafka must be asked whether it has what the cursors need. */
  #inDoubt = true;
  #fetched = Promise.withResolvers<void>();
  #failure: { readonly error: unknown } | null = null;
  #turn = 0;

  constructor(private readonly parts: ReaderParts) {
    this.#prefetcher = new Prefetcher(parts.cluster, {
      bytesMax: parts.prefetchBytesMax,
      cursors: () => this.#active.filter(({ partition, fetched }) => fetched < this.#endOf(partition)),
      onFetched: () => this.announce(),
      onFailure: (error) => this.fail(error),
    });
    parts.catalog.listeners.add(this.#follow);
    this.#follow();
  }

  async read(from: Position, { bytesMax, until }: { bytesMax: number; until?: Position }): Promise<Run> {
    this.#standAt(from, until);
    const entries: Entry[] = [];
    for (let chars = 0; ; ) {
      this.#fetched = Promise.withResolvers();
      // `Unavailable` means that Freshet is stopping, which needs nothing more unless it is in a replay.
      if (this.#failure && (until || !(this.#failure.error instanceof Unavailable)))
        throw this.#failure.error;
      while (this.#needsAudit) entries.push(...(await this.#audit()));
      chars += this.#take(entries, bytesMax - chars);
      this.#prefetcher.fill();
      if (!until || chars >= bytesMax || distance(this.#reached, until) === 0) break;
      if (!this.#needsAudit) await this.#fetched.promise;
    }
    const began = until
      ? []
      : [...this.#beginnings].filter(
          ([key, offset]) => offset > 0 && !(key in from) && this.#cursors.has(key),
        );
    return { entries, to: this.#reached, ...(began.length > 0 && { began: Object.fromEntries(began) }) };
  }

  async end(): Promise<Position> {
    const { cluster, catalog } = this.parts;
    await cluster.attempt(() => catalog.refresh().then(() => catalog.measure(this.#partitions)));
    return this.knownEnd;
  }

  get knownEnd(): Position {
    return knownEndOf(this.#partitions);
  }

  onAppend(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async release(): Promise<void> {}

  async close(): Promise<void> {
    this.parts.catalog.listeners.delete(this.#follow);
    this.#prefetcher.close();
    this.fail(new Unavailable("The log is closed"));
  }

  /** Calls the listeners if a read would get further, or if `appended` is past this reader. */
  announce(appended: Position = {}): void {
    this.#fetched.resolve();
    const hasMore =
      distance(this.#reached, appended) > 0 ||
      this.#active.some((cursor) =>
        cursor.batches.length > 0 ? cursor.next < this.#limitOf(cursor) : cursor.isOutOfRange,
      );
    if (hasMore) this.#callListeners();
  }

  /** Every read from now on throws this. */
  fail(error: unknown): void {
    this.#failure ??= { error };
    this.#fetched.resolve();
    if (!(error instanceof Unavailable)) this.#callListeners();
  }

  #callListeners(): void {
    for (const listener of this.#listeners) listener();
  }

  get #partitions(): Partition[] {
    return Array.from(this.#cursors.values(), ({ partition }) => partition).filter(({ isRead }) => isRead);
  }

  get #active(): Cursor[] {
    const until = this.#until;
    if (!this.#position) return [];
    return [...this.#cursors.values()].filter(({ partition }) =>
      until ? partition.key in until : partition.isRead,
    );
  }

  get #reached(): Position {
    const position = this.#position ?? {};
    for (const { partition, next } of this.#active)
      if (this.#until || partition.key in position) position[partition.key] = next;
    return { ...position };
  }

  get #needsAudit(): boolean {
    const isUnplaced = ({ partition }: Cursor): boolean =>
      !this.#until && !(partition.key in (this.#position ?? {}));
    const isStuck = ({ isOutOfRange, batches, next, partition }: Cursor): boolean =>
      isOutOfRange && batches.length === 0 && next < this.#endOf(partition);
    return this.#inDoubt || this.#active.some((cursor) => isUnplaced(cursor) || isStuck(cursor));
  }

  #endOf({ key }: Partition): number {
    return this.#until ? (this.#until[key] ?? 0) : Infinity;
  }

  #limitOf(cursor: Cursor): number {
    return this.#until ? this.#endOf(cursor.partition) : (this.parts.echoes?.limitOf(cursor) ?? Infinity);
  }

  readonly #follow = (): void => {
    const { catalog, source } = this.parts;
    const mine = [...catalog.partitions].filter(
      ([, its]) => source === null || (its.source ?? source) === source,
    );
    const position = this.#reached;
    this.#cursors = new Map(
      mine.map(([key, partition]) => [key, this.#cursors.get(key) ?? new Cursor(partition)]),
    );
    if (deletionsAt(this.parts, position, this.#until).length > 0) {
      this.#inDoubt = true;
      this.#fetched.resolve();
      this.#callListeners();
    }
    this.#prefetcher.fill();
  };

  #standAt(from: Position, until: Position | undefined): void {
    const position = { ...(until ? {} : Object.fromEntries(this.#beginnings)), ...from };
    this.#inDoubt ||= until !== this.#until;
    this.#position = position;
    this.#until = until;
    for (const cursor of this.#active) {
      const offset = position[cursor.partition.key] ?? 0;
      this.#inDoubt ||= offset !== cursor.next;
      cursor.seek(offset);
    }
    this.#inDoubt ||= deletionsAt(this.parts, position, until).length > 0;
  }

  /** Places the cursors that have no position, and passes accepted losses, each with an entry for the dead letters. */
  async #audit(): Promise<Entry[]> {
    const { catalog, losses, notices } = this.parts;
    const ranges = await rangesOf(this.parts, () => this.#active);
    const position = this.#position ?? {};
    for (const { cursor, earliest } of ranges) {
      const { key } = cursor.partition;
      if (cursor.batches.length === 0) cursor.isOutOfRange = false;
      if (this.#until || key in position) continue;
      if (earliest > 0)
        notices.info(`Reading ${key} from offset ${earliest}, as Kafka has removed all before it`);
      cursor.seek(earliest);
      position[key] = earliest;
      this.#beginnings.set(key, earliest);
    }
    const gaps = ranges.flatMap((range) => gapIn(range, this.#until));
    const passed = await losses.cover([...gaps, ...deletionsAt(this.parts, this.#reached, this.#until)]);
    for (const topic of new Set(passed.flatMap(({ key, cause }) => (cause === "cut" ? topicOf(key) : []))))
      await catalog.startOver(topic);
    for (const { key, to } of passed.filter(({ cause }) => cause !== "cut")) {
      position[key] = Math.min(to, this.#until?.[key] ?? to);
      this.#cursors.get(key)?.seek(position[key]);
    }
    this.#inDoubt = passed.length > 0 || deletionsAt(this.parts, this.#reached, this.#until).length > 0;
    return passed.map((loss) => this.#traceOf(loss));
  }

  #traceOf(loss: Loss): Entry {
    const source = this.parts.source ?? this.#cursors.get(loss.key)?.partition.source ?? "kafka";
    const rejections = [{ line: loss.from, reason: accountOf(loss), text: "" }];
    return {
      source,
      receivedMs: loss.acceptedMs,
      origin: `${loss.key}@${loss.from}`,
      snapshot: null,
      records: [],
      rejections,
    };
  }

  /** Adds entries of about `charsMax`, with an equal share for each partition that has any. Gives their size. */
  #take(entries: Entry[], charsMax: number): number {
    const { echoes, source } = this.parts;
    let chars = 0;
    while (chars < charsMax) {
      const echo = this.#until ? null : echoes?.take(this.#cursors);
      if (echo) {
        entries.push(echo);
        chars += sizeOf(echo);
        continue;
      }
      const ready = this.#active.filter(
        (cursor) => cursor.batches.length > 0 && cursor.next < this.#limitOf(cursor),
      );
      if (ready.length === 0) break;
      const share = (charsMax - chars) / ready.length;
      const first = this.#turn++ % ready.length;
      for (const cursor of [...ready.slice(first), ...ready.slice(0, first)]) {
        if (chars >= charsMax) break;
        const taken = cursor.take(this.#limitOf(cursor), share);
        for (const entry of entriesOf(cursor.partition, taken.messages))
          if ((source ?? entry.source) === entry.source) entries.push(entry);
        chars += taken.chars;
      }
    }
    return chars;
  }
}
