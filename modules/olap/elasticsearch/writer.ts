import type { Zone } from "../../calendar/mod.ts";
import type { TableSchema } from "../../model/mod.ts";
import type { Flush, FlushSteps } from "../flushes.ts";
import type { BatchMark, TableChanges } from "../sink.ts";
import { bulk, type IndexItems } from "./bulk.ts";
import { itemMaker } from "./documents.ts";
import type { Items } from "./items.ts";
import type { Place } from "./ledger.ts";
import { OTHER } from "./names.ts";
import type { Parts } from "./parts.ts";
import type { Strays } from "./strays.ts";

/** By table, and then by epoch day or null. */
export type Documents = Map<string, [number | null, Items][]>;

interface Load extends Place, IndexItems {
  readonly items: Items[];
}

/** A flush: its marks, any new indices, the rows, the stamps that vouch for them, and a refresh. */
export class Writer implements FlushSteps<Documents> {
  readonly #itemMakers = new WeakMap<TableSchema, ReturnType<typeof itemMaker>>();
  #swept = false;

  constructor(
    private readonly parts: Parts,
    private readonly strays: Strays,
    private readonly zone: Zone,
  ) {}

  noRows(): Documents {
    return new Map();
  }

  gather(documents: Documents, version: number, tables: readonly TableChanges[]): void {
    for (const { table, changes } of tables) {
      const itemsOf = this.#itemMakers.getOrInsertComputed(table, () => itemMaker(table, this.zone));
      for (const items of itemsOf(version, changes)) documents.getOrInsert(table.name, []).push(items);
    }
  }

  async record(marks: readonly BatchMark[]): Promise<void> {
    const { ledger, indices } = this.parts;
    if (ledger.lastBatch === 0) await indices.createLedger();
    await ledger.record(marks);
  }

  async store({ rows, marks }: Flush<Documents>): Promise<number> {
    const { cluster, ledger, indices } = this.parts;
    // Not at the start, when the log may yet turn out too short to rebuild from.
    if (!this.#swept) await indices.sweep();
    this.#swept = true;

    const loads = [...rows].flatMap(([table, days]) => this.#loadsOf(table, days));
    if (loads.length === 0) return 0;
    await indices.create(loads.filter(({ table, period }) => !ledger.periodsOf(table).has(period)));
    await this.strays.gather(loads);
    await bulk(cluster, loads);
    await ledger.stamp(loads, marks.at(-1)?.number ?? 0);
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
