import { furthest, type Parcel, type Position, type ShardedLog } from "../ingestion/mod.ts";
import type { Row, TableSchema } from "../model/mod.ts";
import type { BatchMark, ShardWriter, Sink, TableChanges } from "../olap/mod.ts";
import type { Plan } from "../query/mod.ts";
import type { Destination } from "../runtime/mod.ts";
import type { Completion, Journal } from "./journal.ts";

export interface DispatchParts {
  readonly journal: Journal;
  readonly log: ShardedLog;
  readonly writer: ShardWriter;
  /** One shard frees the expired rows of them all. */
  readonly expirer: Pick<Sink, "expire"> | null;
  onProgress(): void;
}

/** Takes a shard's batches: each goes to the journal, and only then to the other shards and to the sink. */
export class Dispatch implements Destination {
  /** A new owner replays at most so many. */
  readonly writesInFlightMax = 100;
  /** The parcels made of all before this position have been sent. */
  passed: Position = {};
  #completion: Completion;
  /** Each resolves once the last batch has passed that step. Once one rejects, all later ones do. */
  #recorded: Promise<unknown> = Promise.resolve();
  #sent: Promise<unknown> = Promise.resolve();
  #done: Promise<unknown> = Promise.resolve();

  /** `parcelsEnd` is past all that this shard has sent. */
  constructor(
    private readonly parts: DispatchParts,
    public parcelsEnd: Position,
  ) {
    const { done, stored } = parts.journal.found;
    this.#completion = { done, stored };
  }

  async lastBatches(): Promise<BatchMark[]> {
    return this.parts.journal.found.marks;
  }

  async write(
    mark: BatchMark,
    tables: readonly TableChanges[],
    parcels: readonly Parcel[] = [],
  ): Promise<void> {
    const recorded = this.#recorded.then(() => this.record(mark));
    const sent = Promise.all([recorded, this.#sent]).then(() => this.send(mark, parcels));
    const stored = recorded.then(() => this.store(mark, tables));
    const done = Promise.all([sent, stored, this.#done]).then(() => {
      this.#completion = {
        done: mark.number,
        stored: tables.length > 0 ? mark.number : this.#completion.stored,
      };
      this.parts.onProgress();
    });
    [this.#recorded, this.#sent, this.#done] = [recorded, sent, done];
    await done;
  }

  async record(mark: BatchMark): Promise<void> {
    const { journal } = this.parts;
    const isReplay = mark.number <= (journal.found.marks.at(-1)?.number ?? 0);
    if (!isReplay) await journal.record(mark, this.#completion);
  }

  async send({ to }: BatchMark, parcels: readonly Parcel[]): Promise<void> {
    if (parcels.length > 0) this.parcelsEnd = furthest(this.parcelsEnd, await this.parts.log.send(parcels));
    this.passed = to;
    this.parts.onProgress();
  }

  async store({ number }: BatchMark, tables: readonly TableChanges[]): Promise<void> {
    if (tables.length > 0) await this.parts.writer.write(number, tables);
  }

  query(plan: Plan, signal?: AbortSignal): Promise<Row[]> {
    return this.parts.writer.query(plan, signal);
  }

  async expire(table: TableSchema, beforeMs: number): Promise<void> {
    await this.parts.expirer?.expire(table, beforeMs);
  }
}
