import type { FlushSteps } from "../flushes.ts";
import type { BatchMark } from "../sink.ts";
import { bulk, type IndexItems } from "./bulk.ts";
import type { ItemsByDay } from "./documents.ts";
import type { Items } from "./items.ts";
import type { Place } from "./ledger.ts";
import { OTHER } from "./names.ts";
import type { Parts } from "./parts.ts";
import type { Strays } from "./strays.ts";

export interface Batch {
  readonly number: number;
  readonly tables: readonly { readonly table: string; readonly days: ItemsByDay }[];
}

interface Load extends Place, IndexItems {
  readonly items: Items[];
}

/** A flush: its marks, any new indices, the rows, the stamps that vouch for them, and a refresh. */
export class Writer implements FlushSteps<Batch> {
  #swept = false;

  constructor(
    private readonly parts: Parts,
    private readonly strays: Strays,
  ) {}

  async record(marks: readonly BatchMark[]): Promise<void> {
    const { ledger, indices } = this.parts;
    if (ledger.lastBatch === 0) await indices.createLedger();
    await ledger.record(marks);
  }

  async store(batches: readonly Batch[]): Promise<number> {
    const { cluster, ledger, indices } = this.parts;
    // Not at the start, when the log may yet turn out too short to rebuild from.
    if (!this.#swept) await indices.sweep();
    this.#swept = true;

    const byTable = Map.groupBy(
      batches.flatMap(({ tables }) => tables),
      ({ table }) => table,
    );
    const loads = [...byTable].flatMap(([table, own]) =>
      this.#loadsOf(
        table,
        own.flatMap(({ days }) => [...days]),
      ),
    );
    if (loads.length === 0) return 0;
    await indices.create(loads.filter(({ table, period }) => !ledger.periodsOf(table).has(period)));
    await this.strays.gather(loads);
    await bulk(cluster, loads);
    await ledger.stamp(loads, batches.at(-1)?.number ?? 0);
    await Promise.all([indices.refresh(loads), ledger.save()]);
    return 0;
  }

  /** A table's documents by the index that they go to, which may not exist yet. */
  #loadsOf(table: string, days: readonly [number | null, Items][]): Load[] {
    const { names, ledger, periods } = this.parts;
    const existing = ledger.periodsOf(table);
    const loads = new Map<string, Load>();
    let indices = existing.size;
    for (const [wanted, own] of Map.groupBy(days, ([day]) => periods.of(day, existing))) {
      const rows = own.reduce((sum, [, { count }]) => sum + count, 0);
      const isNew = !existing.has(wanted) && periods.earnsIndex(table, wanted, rows, indices);
      if (isNew) indices++;
      const period = isNew || existing.has(wanted) ? wanted : OTHER;
      const load = loads.getOrInsert(period, { table, period, index: names.index(table, period), items: [] });
      for (const [, items] of own) load.items.push(items);
    }
    return [...loads.values()];
  }
}
