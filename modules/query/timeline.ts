import type { Grain, Row } from "../model/mod.ts";
import { invalid } from "./errors.ts";
import { periodOf, type Span, shifted, spanBefore } from "./periods.ts";
import { and, type Condition, conjunctsOf, type Field, isNull, leavesOf, not, type Plan } from "./plan.ts";
import type { Reading, Results } from "./reading.ts";

/** A plan's place in time, for the measures that look outside it. */
export class Timeline {
  /** The field that has a grain, if any has. */
  readonly period: Field | undefined;
  /** An end that the query leaves open is infinite. */
  readonly span: Span;
  readonly #timeless: Condition;
  readonly #following = new Map<number, number>();

  constructor(
    readonly plan: Plan,
    readonly column: string,
    private readonly nowMs: number,
  ) {
    const bounds = { ">=": [-Infinity], "<": [Infinity] };
    const others = conjunctsOf(plan.where).filter((part) => {
      if ((part.test !== ">=" && part.test !== "<") || part.of !== column) return true;
      bounds[part.test].push(Number(part.value));
      return false;
    });
    this.span = { fromMs: Math.max(...bounds[">="]), toMs: Math.min(...bounds["<"]) };
    this.#timeless = and(...others);
    const timed = plan.fields.filter((field) => field.column === column);
    [this.period] = timed;
    if (leavesOf(this.#timeless).some(({ of }) => of === column))
      this.#refuse("filter its time by one range");
    if (timed.length > 1 || (this.period && !this.period.grain))
      this.#refuse("show its time by one granularity");
  }

  /** The span, one grain earlier. With no grain, the span as long as it that ends where it begins. */
  get spanBefore(): Span {
    const { span, plan, period } = this;
    if (period) {
      const earlier = (ms: number): number =>
        Number.isFinite(ms) ? shifted(ms, this.#grain, -1, plan.zone) : ms;
      const [fromMs, toMs] = [earlier(span.fromMs), earlier(span.toMs)];
      // A month before 31 March is the start of February's last day, which must not be left out.
      const dayOf = (ms: number): number => plan.zone.at(ms).day;
      const isCut =
        /month|quarter|year/.test(this.#grain) && toMs < Infinity && dayOf(toMs) < dayOf(span.toMs);
      return { fromMs, toMs: isCut ? plan.zone.startOf(plan.zone.dayOf(toMs) + 1) : toMs };
    }
    if (!Number.isFinite(span.toMs - span.fromMs)) this.#refuse("give it a dateRange or a granularity");
    return spanBefore(span, plan.zone);
  }

  /** The plan for the rows whose `column` is in this span, with its periods taken from that column. */
  within({ fromMs, toMs }: Span, column = this.column): Plan {
    const bound = (test: ">=" | "<", value: number): Condition[] =>
      Number.isFinite(value) ? [{ test, of: column, value }] : [];
    const where = and(this.#timeless, not(isNull(column)), ...bound(">=", fromMs), ...bound("<", toMs));
    const fields = this.plan.fields.map((field) => (field === this.period ? { ...field, column } : field));
    return { ...this.plan, where, fields };
  }

  startOf(timeMs: number): number {
    return periodOf(timeMs, this.#grain, this.plan.zone);
  }

  after(periodMs: number): number {
    return this.#following.getOrInsertComputed(periodMs, () =>
      this.startOf(shifted(periodMs, this.#grain, 1, this.plan.zone)),
    );
  }

  /** No period begins after this: the answer runs to its range's end or to now, and with no range as far as its data. */
  lastMs(results: Results): number {
    let latestMs = Number.isFinite(this.span.toMs) ? this.nowMs : -Infinity;
    const name = this.period?.name ?? "";
    for (const rows of results.values())
      for (const row of rows) latestMs = Math.max(latestMs, Number(row[name] ?? -Infinity));
    return Math.min(latestMs, this.span.toMs - 1);
  }

  /** Puts the rows of each period under the next. */
  movedOn(reading: Reading): Reading {
    const name = this.period?.name;
    if (name === undefined) return reading;
    const rows = (results: Results): Iterable<Row> => {
      const lastMs = this.lastMs(results);
      return Iterator.from(reading.rows(results))
        .map((row) => ({ ...row, [name]: this.after(Number(row[name])) }))
        .filter((row) => Number(row[name]) <= lastMs);
    };
    return { plans: reading.plans, rows };
  }

  get #grain(): Grain {
    return this.period?.grain ?? "day";
  }

  #refuse(advice: string): never {
    return invalid(`Cannot compute ${this.plan.totals[0]?.name}, which looks at other periods: ${advice}`);
  }
}
