import type { Zone } from "../../calendar/mod.ts";
import type { TableSchema } from "../../model/mod.ts";
import type { Flush, FlushSteps } from "../flushes.ts";
import type { BatchMark, TableChanges } from "../sink.ts";
import { itemMaker } from "./documents.ts";
import type { Items } from "./items.ts";

/** A table's documents, each piece with its epoch day or null. */
export type Days = [day: number | null, items: Items][];
/** By table. */
export type Documents = Map<string, Days>;

export const rowsIn = (days: Days): number => days.reduce((sum, [, { count }]) => sum + count, 0);

/** All that differs between a generation that one process writes and one that a group shares. */
export abstract class Writer implements FlushSteps<Documents> {
  readonly #itemMakers = new WeakMap<TableSchema, ReturnType<typeof itemMaker>>();

  constructor(private readonly zone: Zone) {}

  noRows(): Documents {
    return new Map();
  }

  gather(documents: Documents, version: number, tables: readonly TableChanges[], shard: number | null): void {
    for (const { table, changes } of tables) {
      const itemsOf = this.#itemMakers.getOrInsertComputed(table, () => itemMaker(table, this.zone));
      for (const day of itemsOf(changes, version, shard)) documents.getOrInsert(table.name, []).push(day);
    }
  }

  /** Makes the first contact with the generation. */
  abstract open(): Promise<void>;
  /** Completes what a crash may have left undone in these tables. */
  abstract recover(tables: readonly string[]): Promise<void>;
  abstract get marks(): readonly BatchMark[];
  abstract storedBatch(shard: number): Promise<number>;
  abstract record(marks: readonly BatchMark[]): Promise<void>;
  abstract store(flush: Flush<Documents>): Promise<number>;
  abstract expire(table: string, beforeMs: number): Promise<void>;
  /** Reads from the indices as they now are, and again if they change under it. */
  abstract steadily<T>(read: () => Promise<T>, signal: AbortSignal | undefined): Promise<T>;
}
