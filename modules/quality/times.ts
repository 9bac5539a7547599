import type { TimeCheck } from "../model/mod.ts";
import { newestIn } from "../query/mod.ts";
import { type Examiner, type Finding, latest, type Moment, type Pace, paceAfter } from "./examiner.ts";
import type { Reader } from "./totals.ts";

/** Reads a table's newest time when the table has changed. It then ages with no query. */
export class TimeExaminer implements Examiner {
  #read: Moment | null = null;
  #newestMs: number | null = null;
  /** When it is too old, or when it was first found so. History that is still loading gets its grace from then. */
  #lateFromMs = -Infinity;

  constructor(
    private readonly check: TimeCheck,
    private readonly reader: Reader,
  ) {}

  pace({ version, nowMs }: Moment): Pace | null {
    return this.#read?.version === version ? null : paceAfter(nowMs - (this.#read?.nowMs ?? -Infinity));
  }

  async turn(moment: Moment): Promise<void> {
    const { table, withinSeconds } = this.check;
    // A sender's clock may be a little ahead, but a row from the year 2099 must not pass the check for good.
    const untilMs = moment.nowMs + 1000 * withinSeconds;
    this.#newestMs = await newestIn(this.reader, table, this.reader.zone, untilMs);
    const dueMs = (this.#newestMs ?? -Infinity) + 1000 * withinSeconds;
    this.#lateFromMs = Math.max(dueMs, this.#read ? Math.min(this.#lateFromMs, moment.nowMs) : moment.nowMs);
    this.#read = moment;
  }

  finding(now: Moment): Finding {
    if (!this.#read) return { state: "pending", message: "It has not run yet", offending: 0 };
    const { table, withinSeconds, graceSeconds } = this.check;
    const { nowMs } = latest(this.#read, now);
    const late = nowMs - this.#lateFromMs >= 1000 * graceSeconds ? "failing" : "suspect";
    if (this.#newestMs === null)
      return { state: late, message: `${table.name} has no row with a time up to now`, offending: 0 };
    const ageMs = Math.max(0, nowMs - this.#newestMs);
    const newest = `The newest row of ${table.name} is from ${this.reader.zone.format(this.#newestMs)}`;
    return ageMs <= 1000 * withinSeconds
      ? { state: "passing", message: newest, offending: 0, ageMs }
      : { state: late, message: `${newest}, more than ${withinSeconds} s ago`, offending: 0, ageMs };
  }
}
