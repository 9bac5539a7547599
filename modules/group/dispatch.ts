import { furthest, type Parcel, type Position, type ShardedLog } from "../ingestion/mod.ts";
import type { Row, TableSchema } from "../model/mod.ts";
import type { BatchMark, ShardWriter, Sink, TableChanges } from "../olap/mod.ts";
import type { Plan } from "../query/mod.ts";
import type { Destination, Publisher } from "../runtime/mod.ts";
import type { Completion, Journal } from "./journal.ts";

export interface DispatchParts {
  readonly journal: Journal;
  readonly log: ShardedLog;
  readonly writer: ShardWriter;
  readonly publisher: Publisher | undefined;
  /** One shard frees the expired rows of them all. */
  readonly expirer: Pick<Sink, "expire"> | null;
  onProgress(): void;
}

/** Takes a shard's batches: each goes to the journal, and only then to the other shards, the published topics and the sink. */
export class Dispatch implements Destination {
  /** A new owner replays at most so many. */
  readonly writesInFlightMax = 100;
  /** The parcels made of all before this position have been sent. */
  passed: Position = {};
  completion: Completion;
  /** Each resolves once the last batch has passed that step. Once one rejects, all later ones do. */
  #recorded: Promise<unknown> = Promise.resolve();
  #sent: Promise<unknown> = Promise.resolve();
  #published: Promise<unknown> = Promise.resolve();
  #done: Promise<unknown> = Promise.resolve();

  /** `parcelsEnd` is past all that this shard has sent. */
  constructor(
    private readonly parts: DispatchParts,
    public parcelsEnd: Position,
  ) {
    const { done, stored } = parts.journal.found;
    this.completion = { done, stored };
  }

  /** A line cannot say that its own batch is done. The state can, and what it covers is not replayed. */
  resume(savedBatch: number, position: Position): void {
    const saved = this.parts.journal.found.withRows.filter((batch) => batch <= savedBatch);
    this.completion = { ...this.completion, stored: Math.max(this.completion.stored, ...saved) };
    this.passed = position;
  }

  async lastBatches(): Promise<BatchMark[]> {
    return this.parts.journal.found.marks;
  }

  async write(
    mark: BatchMark,
    tables: readonly TableChanges[],
    parcels: readonly Parcel[] = [],
  ): Promise<void> {
    const recorded = this.#recorded.then(() => this.record(mark, tables.length > 0));
    const sent = Promise.all([recorded, this.#sent]).then(() => this.send(mark, parcels));
    const published = Promise.all([recorded, this.#published]).then(() => this.publish(tables));
    const stored = published.then(() => this.store(mark, tables));
    const checked = published.then((hasAny) => (hasAny ? this.#ownUpIfLate() : undefined));
    const done = Promise.all([sent, stored, checked, this.#done]).then(() => {
      this.completion = {
        done: mark.number,
        stored: tables.length > 0 ? mark.number : this.completion.stored,
      };
      this.parts.onProgress();
    });
    [this.#recorded, this.#sent, this.#published, this.#done] = [recorded, sent, published, done];
    await done;
  }

  async record(mark: BatchMark, hasRows: boolean): Promise<void> {
    const { journal } = this.parts;
    const isReplay = mark.number <= (journal.found.marks.at(-1)?.number ?? 0);
    if (!isReplay) await journal.record(mark, hasRows, this.completion);
  }

  async send({ to }: BatchMark, parcels: readonly Parcel[]): Promise<void> {
    if (parcels.length > 0) this.parcelsEnd = furthest(this.parcelsEnd, await this.parts.log.send(parcels));
    this.passed = to;
    this.parts.onProgress();
  }

  /** Says whether there was anything to publish. */
  async publish(tables: readonly TableChanges[]): Promise<boolean> {
    const { publisher } = this.parts;
    if (!tables.some(({ table }) => publisher?.tables.has(table.name))) return false;
    await publisher?.publish(tables);
    return true;
  }

  async store({ number }: BatchMark, tables: readonly TableChanges[]): Promise<void> {
    const { journal, writer } = this.parts;
    // A repair's replay has no rows, and the sink must still come as far as the journal says.
    if (tables.length > 0 || journal.found.withRows.includes(number)) await writer.write(number, tables);
  }

  query(plan: Plan, signal?: AbortSignal): Promise<Row[]> {
    return this.parts.writer.query(plan, signal);
  }

  async expire(table: TableSchema, beforeMs: number): Promise<void> {
    await this.parts.expirer?.expire(table, beforeMs);
  }

  /** A topic has no versions, so after a pause these rows may have replaced the next owner's. */
  async #ownUpIfLate(): Promise<void> {
    if (await this.parts.journal.isTakenOver()) await this.parts.publisher?.onLate();
  }
}
