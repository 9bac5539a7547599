import { ServerError } from "../../../links/mod.ts";
import type { BatchMark } from "../../sink.ts";
import type { Cluster } from "../cluster.ts";
import type { Ledger, Place } from "../ledger.ts";
import type { Names } from "../names.ts";
import { type Stamp, Stamps } from "../stamps.ts";

interface Entries {
  readonly marks: readonly BatchMark[];
  /** By table and period, the last batch that each index is known to hold. It is 0 for a new one. */
  readonly reached: Record<string, Record<string, number>>;
}

/** The ledger of one process, all in one stamp: its last batches, its indices and how far each has come. */
export class LoneLedger implements Ledger {
  readonly #stamps: Stamps;
  #marks: readonly BatchMark[] = [];
  readonly #reached = new Map<string, Map<string, number>>();
  /** The last batch that the stored ledger is known to have, if there is one. */
  #saved: number | undefined;

  constructor(
    private readonly cluster: Cluster,
    private readonly names: Names,
  ) {
    this.#stamps = new Stamps(cluster);
  }

  get marks(): readonly BatchMark[] {
    return this.#marks;
  }

  get lastBatch(): number {
    return this.#marks.at(-1)?.number ?? 0;
  }

  get places(): Place[] {
    return [...this.#reached].flatMap(([table, periods]) =>
      Array.from(periods.keys(), (period) => ({ table, period })),
    );
  }

  /** The periods of a table that have an index, and the last batch in each. */
  periodsOf(table: string): ReadonlyMap<string, number> {
    return this.#reached.get(table) ?? new Map();
  }

  async load(): Promise<void> {
    const [stamp] = await this.#stamps.takeOver([this.names.ledger]);
    if (!stamp?._note) return;
    const { marks, reached } = JSON.parse(stamp._note) as Entries;
    this.#marks = marks;
    this.#saved = this.lastBatch;
    for (const [table, periods] of Object.entries(reached))
      this.#reached.set(table, new Map(Object.entries(periods)));
    await this.#takeOver(this.#expected(this.places));
  }

  hasExpired(): boolean {
    return false;
  }

  async check(places: readonly Place[], signal?: AbortSignal): Promise<void> {
    const expected = [[this.names.ledger, this.#saved] as const, ...this.#expected(places)];
    const stamps = await this.#stamps.read(
      expected.map(([index]) => index),
      signal,
    );
    expected.forEach(([index, batch], at) => {
      if (batch !== undefined) this.#judge(index, stamps[at] ?? null, batch);
    });
  }

  record(marks: readonly BatchMark[]): Promise<void> {
    this.#marks = marks;
    return this.save();
  }

  /** Notes that these indices hold every batch up to this one. `save` must follow. */
  async stamp(places: readonly Place[], batch: number): Promise<void> {
    // Recovery writes batches again that an index may be past.
    const behind = places.filter(({ table, period }) => (this.periodsOf(table).get(period) ?? -1) < batch);
    await this.#write(this.#expected(behind), { _batch: batch });
    for (const { table, period } of behind) this.#reached.getOrInsert(table, new Map()).set(period, batch);
  }

  forget(table: string, periods: readonly string[]): Promise<void> {
    for (const period of periods) this.#reached.get(table)?.delete(period);
    return this.save();
  }

  async save(): Promise<void> {
    const reached = Object.fromEntries(
      Array.from(this.#reached, ([table, periods]) => [table, Object.fromEntries(periods)]),
    );
    const _note = JSON.stringify({ marks: this.#marks, reached } satisfies Entries);
    await this.#write(new Map([[this.names.ledger, this.#saved]]), { _batch: this.lastBatch, _note });
    this.#saved = this.lastBatch;
  }

  #expected(places: readonly Place[]): Map<string, number | undefined> {
    return new Map(
      places.map(({ table, period }) => [this.names.index(table, period), this.periodsOf(table).get(period)]),
    );
  }

  /** A stamp is not the last one known if the reply to its write was lost, or if rows were. */
  #write(expected: ReadonlyMap<string, number | undefined>, stamp: Stamp): Promise<void> {
    let left = [...expected.keys()];
    return this.cluster.persist(async () => {
      while (left.length > 0) {
        left = await this.#stamps.write(left, stamp);
        await this.#takeOver(new Map(left.map((index) => [index, expected.get(index)])));
      }
    });
  }

  async #takeOver(expected: ReadonlyMap<string, number | undefined>): Promise<void> {
    const stamps = await this.#stamps.takeOver([...expected.keys()]);
    for (const [at, [index, least]] of [...expected].entries()) this.#judge(index, stamps[at] ?? null, least);
  }

  #judge(index: string, stamp: Stamp | null, least = 0): void {
    if (stamp && stamp._batch >= least && stamp._batch <= this.lastBatch) return;
    const state = !stamp
      ? "is lost"
      : stamp._batch < least
        ? "is older than Freshet left it"
        : "holds batches that this Freshet did not write";
    throw new ServerError(
      `The index ${index} in ${this.cluster.link.name} ${state}. To rebuild the tables from the log, ` +
        `stop Freshet, delete the index ${this.names.ledger} if it is there, and start again`,
    );
  }
}
