import { isDeepStrictEqual } from "node:util";
import type { Zone } from "../calendar/mod.ts";
import type { Outlet, Publication } from "../ingestion/mod.ts";
import type { Row, TableSchema } from "../model/mod.ts";
import { jsonRows, type Plan } from "../query/mod.ts";
import type { BatchMark, Sink, TableChanges, TakeRows, Translation } from "./sink.ts";

/** More batches than a crash can keep from the sink. */
const SLOTS = 2000;

export interface PublishingOptions {
  readonly outlet: Outlet;
  readonly tables: ReadonlySet<string>;
  readonly zone: Zone;
}

interface Intent {
  readonly mark: BatchMark;
  /** Ties it to one history of one sink. */
  readonly after: BatchMark | null;
}

/**
 * Publishes a batch's rows before the sink gets them, so that recovery, which goes by the sink, skips none.
 * Before that it notes the batch's range. If recovery cut the log otherwise, a published row could be inserted
 * and deleted within one batch, and its tombstone would never come.
 */
export class PublishingSink implements Sink {
  readonly writesInFlightMax: number;
  readonly select: Sink["select"];
  readonly rollUp: Sink["rollUp"];
  readonly unmatched: Sink["unmatched"];
  #last: BatchMark | null = null;
  #announced: BatchMark[] = [];
  /** Each resolves once the last batch has passed that step. Once one rejects, all later ones do. */
  #begun: Promise<unknown> = Promise.resolve();
  #handedOver: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly sink: Sink,
    private readonly options: PublishingOptions,
  ) {
    this.writesInFlightMax = sink.writesInFlightMax;
    this.select = sink.select?.bind(sink);
    this.rollUp = sink.rollUp?.bind(sink);
    this.unmatched = sink.unmatched?.bind(sink);
  }

  prepare(tables: readonly TableSchema[]): Promise<void> {
    return this.sink.prepare(tables);
  }

  async lastBatches(): Promise<BatchMark[]> {
    const marks = await this.sink.lastBatches();
    const intents = this.options.outlet.notes<Intent>();
    this.#announced = [];
    for (let next = marks.at(-1); next; ) {
      this.#last = next;
      next = intents.find(({ after }) => isSame(after, next))?.mark;
      if (next) this.#announced.push(next);
    }
    return marks;
  }

  announced(): BatchMark[] {
    return this.#announced;
  }

  async sync(): Promise<void> {
    await this.sink.sync?.();
  }

  async write(mark: BatchMark, tables: readonly TableChanges[]): Promise<void> {
    const { outlet } = this.options;
    const isNew = mark.number > (this.#last?.number ?? 0);
    const noted = isNew && outlet.note(mark.number % SLOTS, { mark, after: this.#last } satisfies Intent);
    if (isNew) this.#last = mark;
    const begun = Promise.all([noted, this.#begun]).then(() => ({
      published: publish(tables, this.options),
    }));
    const published = begun.then(({ published }) => published);
    const handedOver = Promise.all([published, this.#handedOver]).then(() => ({
      written: this.sink.write(mark, tables),
    }));
    this.#begun = begun;
    this.#handedOver = handedOver;
    await (await handedOver).written;
  }

  expire(table: TableSchema, beforeMs: number): Promise<void> {
    return this.sink.expire(table, beforeMs);
  }

  query(plan: Plan, signal?: AbortSignal): Promise<Row[]> {
    return this.sink.query(plan, signal);
  }

  count(plan: Plan, signal?: AbortSignal): Promise<number> {
    return this.sink.count(plan, signal);
  }

  scan(plan: Plan, take: TakeRows, signal: AbortSignal): Promise<void> {
    return this.sink.scan(plan, take, signal);
  }

  translate(plan: Plan, signal?: AbortSignal): Promise<Translation> {
    return this.sink.translate(plan, signal);
  }

  bytesOf(table: TableSchema): Promise<number | null> {
    return this.sink.bytesOf(table);
  }

  close(): Promise<void> {
    return this.sink.close();
  }
}

/** Publishes those of a batch's tables that are chosen. */
export function publish(
  batch: readonly TableChanges[],
  { outlet, tables, zone }: PublishingOptions,
): Promise<void> {
  const chosen = batch.filter(({ table }) => tables.has(table.name));
  return outlet.publish(chosen.map((changes) => publicationOf(changes, zone)));
}

export function publicationOf({ table, changes }: TableChanges, zone: Zone): Publication {
  const shown = jsonRows({
    columns: table.columns,
    zone,
    rows: changes.map(({ before, after }) => after ?? before ?? {}),
  });
  const rows = shown.map((row, at) => ({
    key: JSON.stringify(row, table.key as string[]),
    value: changes[at]?.after ? JSON.stringify(row) : null,
  }));
  return { table: table.name, rows };
}

/** One of them has been stored as JSON. */
function isSame(a: BatchMark | null, b: BatchMark | undefined): boolean {
  return (
    a?.number === b?.number && isDeepStrictEqual(JSON.parse(JSON.stringify(a)), JSON.parse(JSON.stringify(b)))
  );
}
