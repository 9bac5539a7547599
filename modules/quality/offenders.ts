import { type ColumnType, type KeyCheck, scaleOf, type Value } from "../model/mod.ts";
import { decimalText } from "../query/mod.ts";
import { type Finding, latest, type Moment } from "./examiner.ts";
import { PAGE_KEYS, type Totals } from "./totals.ts";

const OFFENDERS_MAX = PAGE_KEYS;
const EXAMPLES = 10;

interface Offender {
  readonly key: Value;
  readonly left: bigint;
  readonly right: bigint;
  readonly sinceMs: number;
}

/** A side's figure is undefined where it has no rows. */
export function offends(check: KeyCheck, own: bigint | undefined, other: bigint | undefined): boolean {
  if (check.rule !== "agree") return own !== undefined && other === undefined;
  return Math.abs(Number((own ?? 0n) - (other ?? 0n))) > check.tolerance;
}

/** The keys that break a check, and since when. */
export class Offenders {
  readonly #byKey = new Map<Value, Offender>();
  /** Those that have not been suspected again since `expire`. */
  #unmet = new Set<Value>();
  #confirmed: Moment | null = null;

  constructor(
    private readonly check: KeyCheck,
    private readonly left: Totals,
    private readonly right: Totals | null,
  ) {}

  /** Asks the whole tables about these keys, and about the known offenders if the tables have changed. */
  async confirm(suspects: readonly Value[], moment: Moment): Promise<void> {
    const { check } = this;
    const stale = this.#confirmed?.version === moment.version ? [] : [...this.#byKey.keys()];
    const fresh = this.#isFull && stale.length === 0 ? [] : suspects.filter((key) => !this.#byKey.has(key));
    const keys = [...stale, ...fresh];
    const rights = await this.right?.of(keys);
    // A key that has its partner is no orphan, whatever refers to it.
    const lefts = await this.left.of(keys.filter((key) => check.rule === "agree" || !rights?.has(key)));
    for (const key of keys) {
      const known = this.#byKey.get(key);
      const [left = 0n, right = 0n] = [lefts.get(key), rights?.get(key)];
      // A gap between totals that keeps moving is made by records on their way.
      const stands = known && (check.rule !== "agree" || known.left - known.right === left - right);
      if (!offends(check, lefts.get(key), rights?.get(key))) this.#byKey.delete(key);
      else if (known || !this.#isFull)
        this.#byKey.set(key, { key, left, right, sinceMs: stands ? known.sinceMs : moment.nowMs });
    }
    for (const key of suspects) this.#unmet.delete(key);
    this.#confirmed = moment;
  }

  /** Call after each whole sweep. A key that it did not meet has left the check's days. */
  expire(): void {
    for (const key of this.#unmet) this.#byKey.delete(key);
    this.#unmet = new Set(this.#byKey.keys());
  }

  /** Null if there are none. */
  finding(now: Moment): Finding | null {
    if (this.#byKey.size === 0 || !this.#confirmed) return null;
    const { rule, left, graceSeconds } = this.check;
    const { completeMs } = latest(this.#confirmed, now);
    const all = [...this.#byKey.values()];
    const overdue = all.filter(({ sinceMs }) => completeMs - sinceMs >= 1000 * graceSeconds);
    const shown = overdue.length > 0 ? overdue : all;
    const key = left.table.columns[left.by] as ColumnType;
    const figure = { kind: "decimal", scale: scaleOf(left) } as const;
    return {
      state: overdue.length > 0 ? "failing" : "suspect",
      message: this.#offenceOf(shown),
      offending: shown.length,
      examples: {
        columns: rule === "agree" ? { key, left: figure, right: figure } : { key, rows: figure },
        rows: shown.slice(0, EXAMPLES).map((offender) => ({ ...offender, rows: offender.left })),
      },
    };
  }

  get #isFull(): boolean {
    return this.#byKey.size >= OFFENDERS_MAX;
  }

  #offenceOf(offenders: readonly Offender[]): string {
    const { check } = this;
    const { table, by } = check.left;
    const counted = (count: number | string, noun: string): string =>
      `${count} ${noun}${Number(count) === 1 ? "" : "s"}`;
    const total = (side: "left" | "right"): string =>
      decimalText(
        offenders.reduce((sum, offender) => sum + offender[side], 0n),
        scaleOf(check.left),
      );
    const keys = `For ${this.#isFull ? "at least " : ""}${counted(offenders.length, "value")} of ${by}`;
    if (check.rule === "agree")
      return `${keys}, ${table.name} has ${total("left")} and ${check.right.table.name} has ${total("right")}`;
    const missing = check.rule === "filled" ? check.column : `row in ${check.right.table.name}`;
    return `${keys}, ${table.name} has ${counted(total("left"), "row")} with no ${missing}`;
  }
}
