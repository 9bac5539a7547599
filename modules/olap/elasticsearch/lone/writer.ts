import type { Zone } from "../../../calendar/mod.ts";
import type { Flush } from "../../flushes.ts";
import type { BatchMark } from "../../sink.ts";
import { bulk, type Load } from "../bulk.ts";
import { OTHER } from "../names.ts";
import type { Parts } from "../parts.ts";
import { type Days, type Documents, rowsIn, Writer } from "../writer.ts";
import type { LoneLedger } from "./ledger.ts";
import { Strays } from "./strays.ts";

/** A flush: its marks, any new indices, the rows, the stamps that vouch for them, and a refresh. */
export class LoneWriter extends Writer {
  readonly #strays: Strays;
  #swept = false;

  constructor(
    private readonly parts: Parts<LoneLedger>,
    zone: Zone,
  ) {
    super(zone);
    this.#strays = new Strays(parts);
  }

  open(): Promise<void> {
    return this.parts.ledger.load();
  }

  async recover(tables: readonly string[]): Promise<void> {
    const places = this.parts.ledger.places.filter(({ table }) => tables.includes(table));
    await this.parts.indices.refresh(places);
    await this.#strays.gather(places);
  }

  get marks(): readonly BatchMark[] {
    return this.parts.ledger.marks;
  }

  async storedBatch(): Promise<number> {
    throw new Error("This sink was not opened as shared");
  }

  async record(marks: readonly BatchMark[]): Promise<void> {
    const { cluster, ledger, indices } = this.parts;
    if (ledger.lastBatch === 0) await cluster.persist(() => indices.createLedger());
    await ledger.record(marks);
  }

  async store({ rows, marks }: Flush<Documents>): Promise<number> {
    const { ledger, indices } = this.parts;
    // Not at the start, when the log may yet turn out too short to rebuild from.
    if (!this.#swept) await this.#sweep();
    this.#swept = true;

    const loads = [...rows].flatMap(([table, days]) => this.#loadsOf(table, days));
    if (loads.length === 0) return 0;
    const added = loads.filter(({ table, period }) => !ledger.periodsOf(table).has(period));
    if (added.length > 0) {
      // The ledger has the new indices before any row goes into them.
      await indices.create(added);
      await ledger.stamp(added, 0);
      await ledger.save();
    }
    await this.#strays.gather(loads);
    await bulk(this.parts, loads);
    await ledger.stamp(loads, marks.at(-1)?.number ?? 0);
    await Promise.all([indices.refresh(loads), ledger.save()]);
    return 0;
  }

  /** The ledger forgets the indices first, so that a crash leaves only some that nothing counts on. */
  async expire(table: string, beforeMs: number): Promise<void> {
    const { ledger, periods } = this.parts;
    const past = [...ledger.periodsOf(table).keys()].filter((period) => periods.endsBy(period, beforeMs));
    if (past.length === 0) return;
    await ledger.forget(table, past);
    await this.#sweep();
  }

  steadily<T>(read: () => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    return this.#strays.whileStill(read, signal);
  }

  /** Removes the indices that the ledger does not have: those of a deleted ledger, or made just before a crash. */
  #sweep(): Promise<void> {
    const { ledger, indices } = this.parts;
    return indices.delete(({ table, period }) => !ledger.periodsOf(table).has(period));
  }

  /** A table's documents by the index that they go to, which may not exist yet. */
  #loadsOf(table: string, days: Days): Load[] {
    const { ledger, periods } = this.parts;
    const existing = ledger.periodsOf(table);
    const loads = new Map<string, Load>();
    let indices = existing.size;
    for (const [wanted, own] of Map.groupBy(days, ([day]) => periods.of(day, existing))) {
      const isNew = !existing.has(wanted) && periods.earnsIndex(table, wanted, rowsIn(own), indices);
      if (isNew) indices++;
      const period = isNew || existing.has(wanted) ? wanted : OTHER;
      const load = loads.getOrInsert(period, { table, period, items: [] });
      for (const [, items] of own) load.items.push(items);
    }
    return [...loads.values()];
  }
}
