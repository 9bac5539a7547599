import type { Zone } from "../calendar/mod.ts";
import type { RetentionDays, Row, TableSchema } from "../model/mod.ts";
import { and, type Condition, isNull, or, type Plan, QUERY_TIMEOUT_MS } from "../query/mod.ts";
import { type Change, emit } from "../rows/mod.ts";

/**
 * For each table, the time before which its rows have expired. It goes by the clock and never by a record, and
 * does not go back, so answers are whole from there on even after a retention was lengthened.
 */
export class Horizons {
  readonly #days: ReadonlyMap<string, number>;
  /** What may be dropped and freed. It trails the clock, so that a query under way loses no row. */
  readonly enforced: Map<string, number>;

  constructor(
    retentionDays: RetentionDays,
    enforced: Readonly<Record<string, number>>,
    private readonly zone: Zone,
    private readonly now: () => number,
  ) {
    this.#days = new Map(Object.entries(retentionDays));
    this.enforced = new Map(Object.entries(enforced));
  }

  /** -Infinity for a table that has all its rows. */
  of(table: string, nowMs = this.now()): number {
    return Math.max(this.#declared(table, nowMs), this.enforced.get(table) ?? -Infinity);
  }

  /** The tables that have lost rows which their retention would keep now. */
  get shortTables(): string[] {
    return [...this.enforced.keys()].filter((table) => this.of(table) > this.#declared(table, this.now()));
  }

  /** Lets `enforced` follow the clock, and tells whether it moved. */
  advance(): boolean {
    let hasMoved = false;
    for (const table of this.#days.keys()) {
      const horizonMs = this.of(table, this.now() - QUERY_TIMEOUT_MS);
      hasMoved ||= horizonMs !== this.enforced.get(table);
      this.enforced.set(table, horizonMs);
    }
    return hasMoved;
  }

  /** The same plan over the rows that have not expired, whatever the sink still holds. */
  narrow(plan: Plan): Plan {
    const { name, time } = plan.table;
    const [where, value] = [this.#narrowInner(plan.where), this.of(name)];
    if (time === null || value === -Infinity) return { ...plan, where };
    return { ...plan, where: and(or({ test: ">=", of: time, value }, isNull(time)), where) };
  }

  /** A row that moves across the horizon becomes an insert or a delete. */
  unexpired({ name, time }: TableSchema, changes: readonly Change[]): readonly Change[] {
    const horizonMs = this.enforced.get(name);
    if (time === null || horizonMs === undefined) return changes;
    const kept = (row: Row | null): Row | null => (row && isBefore(row, time, horizonMs) ? null : row);
    const output: Change[] = [];
    for (const { before, after } of changes) emit(output, kept(before), kept(after), () => false);
    return output;
  }

  #declared(table: string, nowMs: number): number {
    const days = this.#days.get(table);
    return days === undefined ? -Infinity : this.zone.startOf(this.zone.dayOf(nowMs) - days);
  }

  #narrowInner(condition: Condition): Condition {
    if (condition.test === "not") return { ...condition, inner: this.#narrowInner(condition.inner) };
    if ("all" in condition)
      return { ...condition, all: condition.all.map((part) => this.#narrowInner(part)) };
    return condition.test === "inPlan" ? { ...condition, plan: this.narrow(condition.plan) } : condition;
  }
}

/** A row with no time never expires. */
export const isBefore = (row: Row, time: string, horizonMs: number): boolean =>
  Number(row[time] ?? Infinity) < horizonMs;
