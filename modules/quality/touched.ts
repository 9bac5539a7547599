import { HOUR_MS, MINUTE_MS } from "../calendar/mod.ts";
import type { KeyCheck, KeyedTotal, Row, TableSchema, Value } from "../model/mod.ts";
import type { Change } from "../rows/mod.ts";
import { PAGE_KEYS, type Piece } from "./totals.ts";

/** A row's partners are first looked for from this long before it. In a flood of changes, an hour is too many rows. */
const NEAR_MS = { usual: HOUR_MS, flood: MINUTE_MS };

/** As one process tells another. JSON has no bigint, so that is its digits in a list, and no Infinity, so that is null. */
export interface Touches {
  /** Null if they are too many to name. */
  readonly keys: readonly (Exclude<Value, bigint> | [string])[] | null;
  readonly oldestMs: number | null;
  readonly newestMs: number | null;
}

/** The keys whose changes may have broken a check, and the times of their rows. Once full, it costs writes nothing. */
export class Touched {
  readonly #keys = new Set<Value>();
  #oldestMs = Infinity;
  #newestMs = -Infinity;
  #isFlooded = false;

  constructor(private readonly check: KeyCheck) {}

  note({ name }: TableSchema, changes: readonly Change[]): void {
    const { check } = this;
    const left = name === check.left.table.name ? check.left : null;
    const right = check.rule !== "filled" && name === check.right.table.name ? check.right : null;
    if (!left && !right) return;
    for (const { before, after } of changes) {
      if (this.#isFull) return;
      if (check.rule === "agree") {
        for (const side of [left, right]) for (const row of [before, after]) this.#add(side, row);
        continue;
      }
      if (after && (check.rule !== "filled" || after[check.column] === null)) this.#add(left, after);
      // The rows that referred to a deleted one may be of any time.
      if (right && before && !after) this.#add(right, { [right.by]: before[right.by] ?? null });
    }
  }

  get touches(): Touches | null {
    if (this.#isEmpty) return null;
    const named = (): Touches["keys"] =>
      [...this.#keys].map((key) => (typeof key === "bigint" ? [`${key}`] : key));
    return { keys: this.#isFull ? null : named(), oldestMs: this.#oldestMs, newestMs: this.#newestMs };
  }

  absorb({ keys, oldestMs, newestMs }: Touches): void {
    this.#isFlooded ||= keys === null;
    for (const key of keys ?? [])
      if (!this.#isFull) this.#keys.add(Array.isArray(key) ? BigInt(key[0]) : key);
    this.#oldestMs = Math.min(this.#oldestMs, oldestMs ?? -Infinity);
    this.#newestMs = Math.max(this.#newestMs, newestMs ?? -Infinity);
  }

  /** With too many keys to name, it is all the newest rows. */
  pieces(sinceMs: number, nowMs: number): Piece[] {
    if (this.#isEmpty) return [];
    const nearMs = this.#isFull
      ? Math.min(this.#newestMs, nowMs) - NEAR_MS.flood
      : this.#oldestMs - NEAR_MS.usual;
    const fromMs = Math.max(sinceMs, nearMs);
    const span = fromMs === -Infinity ? "all" : { fromMs, toMs: Infinity };
    return [this.#isFull ? { span } : { span, keys: [...this.#keys] }];
  }

  get #isEmpty(): boolean {
    return this.#keys.size === 0 && !this.#isFlooded;
  }

  get #isFull(): boolean {
    return this.#isFlooded || this.#keys.size >= PAGE_KEYS;
  }

  #add(side: KeyedTotal | null, row: Row | null): void {
    const key = side && row?.[side.by];
    if (key === null || key === undefined) return;
    this.#keys.add(key);
    const timeMs = Number(row?.[side?.table.time ?? ""] ?? -Infinity);
    this.#oldestMs = Math.min(this.#oldestMs, timeMs);
    this.#newestMs = Math.max(this.#newestMs, timeMs);
  }
}
