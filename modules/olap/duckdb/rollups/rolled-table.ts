import { DAY_MS, type Zone } from "../../../calendar/mod.ts";
import type { Row, TableSchema } from "../../../model/mod.ts";
import { getter } from "../../../rows/mod.ts";
import type { TableChanges } from "../../sink.ts";
import { quote } from "../../sql/dialect.ts";
import type { Remote } from "../remote.ts";
import type { Coverage } from "./coverage.ts";
import { HOUR_MS } from "./layout.ts";

/** Changes are noted by the quarter of an hour, which no day that is rolled up begins within. */
const SLOT_MS = HOUR_MS / 4;
const END_MS = Date.UTC(2099, 0);
/** A clock that is put back this soon after midnight may return to the day before. */
const CLOCK_CHANGE_MS_MAX = 3 * HOUR_MS;

/** A table with its rollups. It sees every change before the database does. */
export class RolledTable {
  /** No fewer than the rows of each day, once it `isSurveyed`. */
  readonly rowsByDay = new Map<number, number>();
  isSurveyed = false;
  expiredBeforeMs = -Infinity;
  /** Among these are all the days that some rollup lacks. */
  readonly #changedDays = new Set<number>();
  readonly #timeOf: (row: Row) => number | null;

  constructor(
    readonly table: TableSchema,
    readonly coverages: readonly Coverage[],
    private readonly zone: Zone,
  ) {
    this.#timeOf = getter(`${table.time}`) as (row: Row) => number | null;
  }

  notice({ changes, repairedBeforeMs = -Infinity }: TableChanges, round: number): void {
    const added = new Map<number, number>();
    const updated = this.coverages.map(() => new Set<number>());
    for (const { before, after } of changes) {
      const slot = this.#slotOf((after ?? before) as Row);
      const earlier = before && after ? this.#slotOf(before) : slot;
      if (!before || !after || earlier !== slot) {
        added.set(slot, (added.get(slot) ?? 0) + (after ? 1 : 0));
        if (earlier !== slot) added.getOrInsert(earlier, 0);
        continue;
      }
      const isRepaired = (slot + 1) * SLOT_MS <= repairedBeforeMs;
      this.coverages.forEach(({ sameColumns, sameBehind }, at) => {
        if (!(isRepaired ? sameBehind : sameColumns)(before, after)) updated[at]?.add(slot);
      });
    }
    for (const [slot, rows] of added) this.#count(slot, rows);
    for (const slot of added.keys()) this.#touch(this.coverages, slot, round);
    this.coverages.forEach((coverage, at) => {
      for (const slot of updated[at] ?? []) this.#touch([coverage], slot, round);
    });
  }

  /** Counts the rows that were stored before this process began. */
  async survey(remote: Remote): Promise<void> {
    const { name, time } = this.table;
    const sql = `SELECT ${quote(`${time}`)} // ${SLOT_MS}, count(*) FROM ${quote(name)} GROUP BY 1`;
    for (const [slot, rows] of await remote("select", [{ sql, parameters: [], tables: [name] }, 0]))
      this.#count(Number(slot ?? -1), Number(rows));
    this.isSurveyed = true;
  }

  expire(beforeMs: number): void {
    this.expiredBeforeMs = Math.max(this.expiredBeforeMs, beforeMs);
    for (const coverage of this.coverages)
      for (const { day, fromMs } of coverage.pieces.values()) if (fromMs < beforeMs) coverage.drop(day);
  }

  /** The days of at least this many rows that some rollup lacks. */
  daysToBuild(rowsMin: number): number[] {
    for (const day of this.#changedDays) {
      const isLacking = this.coverages.some((coverage) => coverage.hoursHeld(day) < 24);
      if (!isLacking || (this.rowsByDay.get(day) ?? 0) < rowsMin || !this.canRollUp(day))
        this.#changedDays.delete(day);
    }
    return [...this.#changedDays];
  }

  /** Only a day of 24 plain hours is rolled up. */
  canRollUp(day: number): boolean {
    const fromMs = this.zone.startOf(day);
    if (fromMs < Math.max(0, this.expiredBeforeMs) || fromMs % SLOT_MS !== 0) return false;
    const aroundMs = [fromMs - CLOCK_CHANGE_MS_MAX, fromMs + DAY_MS + CLOCK_CHANGE_MS_MAX] as const;
    return aroundMs[1] < END_MS && this.zone.offsets(...aroundMs).length === 1;
  }

  #slotOf(row: Row): number {
    return Math.floor((this.#timeOf(row) ?? -1) / SLOT_MS);
  }

  #count(slot: number, rows: number): void {
    if (!isPlaced(slot)) return;
    const day = this.zone.dayOf(slot * SLOT_MS);
    this.rowsByDay.set(day, (this.rowsByDay.get(day) ?? 0) + rows);
    this.#changedDays.add(day);
  }

  #touch(coverages: readonly Coverage[], slot: number, round: number): void {
    if (!isPlaced(slot)) return;
    const localMs = slot * SLOT_MS + this.zone.offsetAt(slot * SLOT_MS);
    const [day, hour] = [Math.floor(localMs / DAY_MS), Math.floor(localMs / HOUR_MS) % 24];
    this.#changedDays.add(day);
    for (const coverage of coverages) coverage.touch(day, hour, round);
  }
}

const isPlaced = (slot: number): boolean => slot >= 0 && slot * SLOT_MS < END_MS;
