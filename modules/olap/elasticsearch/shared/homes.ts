import type { Place } from "../ledger.ts";
import { OTHER } from "../names.ts";
import { monthOf, type Periods } from "../periods.ts";

interface OfTable {
  /** The periods that have an index. */
  granted: string[];
  /** Those whose rows go to `OTHER`. */
  readonly refused: string[];
  expiredMs?: number;
}

/** Which index takes each period's rows. Nothing here is decided twice. */
export class Homes {
  readonly #tables: Map<string, OfTable>;

  constructor(
    private readonly periods: Periods,
    json = "[]",
  ) {
    this.#tables = new Map(JSON.parse(json));
  }

  encode(): string {
    return JSON.stringify([...this.#tables]);
  }

  get places(): Place[] {
    return [...this.#tables].flatMap(([table, { granted }]) => granted.map((period) => ({ table, period })));
  }

  indicesOf(table: string): readonly string[] {
    return this.#of(table).granted;
  }

  /** The period of the index that takes this one's rows, or null if that is yet to be decided. */
  homeOf({ table, period }: Place): string | null {
    const { granted, refused } = this.#of(table);
    for (const holder of [period, monthOf(period)]) {
      if (granted.includes(holder)) return holder;
      if (refused.includes(holder)) return OTHER;
    }
    return null;
  }

  hasExpired({ table, period }: Place): boolean {
    return this.periods.endsBy(period, this.#of(table).expiredMs ?? -Infinity);
  }

  decide(place: Place, verdict: "granted" | "refused"): void {
    if (this.homeOf(place) === null && !this.hasExpired(place))
      this.#of(place.table)[verdict].push(place.period);
  }

  expire(table: string, beforeMs: number): void {
    const own = this.#of(table);
    own.expiredMs = Math.max(beforeMs, own.expiredMs ?? beforeMs);
    own.granted = own.granted.filter((period) => !this.hasExpired({ table, period }));
  }

  #of(table: string): OfTable {
    return this.#tables.getOrInsert(table, { granted: [], refused: [] });
  }
}
