import type { Zone } from "../calendar/mod.ts";
import type { Check, TableSchema, TableSpec } from "../model/mod.ts";
import { type PlanRunner, withDeadline } from "../query/mod.ts";
import type { Change } from "../rows/mod.ts";
import type { Bulletin } from "../runtime/mod.ts";
import type { Examiner, Finding, Moment, Pace } from "./examiner.ts";
import { KeyExaminer } from "./keys.ts";
import { type CheckResult, resultOf } from "./result.ts";
import { TimeExaminer } from "./times.ts";
import type { Reader } from "./totals.ts";

export type Delivery = readonly { readonly table: TableSchema; readonly changes: readonly Change[] }[];

/** What checks need of a warehouse. A rebuild may replace its sink and its runner. */
export interface Inspected {
  readonly zone: Zone;
  sink(): Pick<PlanRunner, "query" | "unmatched">;
  runner(): { onDelivered(listener: (tables: Delivery) => void): void };
  /** Only a group has one. */
  bulletin(): Bulletin | undefined;
  now(): number;
  /** Why no table can be judged now, if that is so. */
  hindrance(): string | null;
  /** A running count, which may be ahead of the sink. */
  rowsWritten(table: TableSpec): number;
  /** Resolves once the sink has all the rows counted so far. */
  delivered(signal: AbortSignal): Promise<void>;
  /** How far these tables are behind what was sent, or behind the database that they copy. */
  lagMs(tables: readonly TableSpec[]): number;
}

/** A sink that is down may refuse at once, and should not be asked again at once. */
const FAILURE_COST_MS = 25;

/** One check on one warehouse. */
export class Inspection {
  readonly examiner: Examiner;
  /** Time that this turn has spent waiting, which costs nothing. */
  #waitedMs = 0;
  #checkedMs: number | null = null;
  #error: string | null = null;

  constructor(
    readonly check: Check,
    private readonly warehouse: Inspected,
    private readonly abandoned: AbortSignal,
  ) {
    const reader: Reader = {
      zone: warehouse.zone,
      query: (plan) => withDeadline(abandoned, (signal) => warehouse.sink().query(plan, signal)),
      levelled: async () => warehouse.bulletin() && this.#awaitRows(),
      get unmatched(): Reader["unmatched"] {
        const sink = warehouse.sink();
        const unmatched = sink.unmatched?.bind(sink);
        return unmatched && ((pairing) => withDeadline(abandoned, (signal) => unmatched(pairing, signal)));
      },
    };
    this.examiner =
      check.rule === "timely" ? new TimeExaminer(check, reader) : new KeyExaminer(check, reader);
  }

  /** Examines every row now, and gives no grace. The warehouse should be at rest. */
  static async once(check: Check, warehouse: Inspected, abandoned: AbortSignal): Promise<CheckResult> {
    const inspection = new Inspection(
      { ...check, graceSeconds: 0 },
      { ...warehouse, lagMs: () => 0 },
      abandoned,
    );
    // Rows that come meanwhile must not make the sweep endless.
    const version = inspection.#version;
    while (inspection.pace(version) && !inspection.#error) await inspection.turn(version);
    return inspection.result;
  }

  /** That of its next turn, or null if it has nothing to do now. */
  pace(version = this.#version): Pace | null {
    const pace = this.#hindrance ? null : this.examiner.pace({ ...this.#moment, version });
    // A sink that is down must not be asked at the pace of overdue work.
    return pace === "overdue" && this.#error ? "prompt" : pace;
  }

  note(tables: Delivery): void {
    for (const { table, changes } of tables) this.examiner.note?.(table, changes);
  }

  get result(): CheckResult {
    return resultOf(this.check, this.#finding, this.#checkedMs, this.warehouse.zone);
  }

  /** Examines the next piece, and gives the milliseconds that this took. A failure shows in the result. */
  async turn(version = this.#version): Promise<number> {
    const moment = { ...this.#moment, version };
    const beganMs = performance.now();
    this.#waitedMs = 0;
    try {
      await this.#awaitRows();
      await this.examiner.turn(moment);
      [this.#checkedMs, this.#error] = [moment.nowMs, null];
    } catch (error) {
      this.#error = `It could not run: ${(error as Error).message}`;
    }
    return Math.max(performance.now() - beganMs - this.#waitedMs, this.#error ? FAILURE_COST_MS : 0);
  }

  async #awaitRows(): Promise<void> {
    const beganMs = performance.now();
    await this.warehouse.delivered(this.abandoned);
    this.#waitedMs += performance.now() - beganMs;
  }

  get #finding(): Finding {
    const hindrance = this.#hindrance;
    if (hindrance) return { state: "pending", message: hindrance, offending: 0 };
    const found = this.examiner.finding(this.#moment);
    // An outage of the sink must not silence an alarm.
    return this.#error && found.state !== "failing"
      ? { state: "error", message: this.#error, offending: 0 }
      : found;
  }

  /** Rows that refer to a table that never came are orphans, so that one is not waited for. */
  get #hindrance(): string | null {
    const { rule, tables } = this.check;
    const empty = tables
      .slice(0, rule === "agree" ? 2 : 1)
      .find((table) => this.warehouse.rowsWritten(table) === 0);
    return this.warehouse.hindrance() ?? (empty ? `${empty.name} has had no rows yet` : null);
  }

  get #moment(): Moment {
    const { check, warehouse } = this;
    const nowMs = warehouse.now();
    const rowsMax = Math.max(...check.tables.map(warehouse.rowsWritten));
    return { nowMs, completeMs: nowMs - warehouse.lagMs(check.tables), version: this.#version, rowsMax };
  }

  get #version(): string {
    const { check, warehouse } = this;
    // With each day, rows expire or leave the check's days.
    return [warehouse.zone.dayOf(warehouse.now()), ...check.tables.map(warehouse.rowsWritten)].join();
  }
}
