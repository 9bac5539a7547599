import type { Place } from "./ledger.ts";

/** The index of rows that have no time, or whose period has no index of its own. */
export const OTHER = "other";

/** A server takes 4 kB for a request's first line. */
const LIST_CHARS_MAX = 3000;

/** What one generation's things are called. No namespace or table has a dot, so no pattern reaches into another. */
export class Names {
  constructor(
    private readonly namespace: string,
    private readonly generation: string,
  ) {}

  get ledger(): string {
    return this.template("_ledger");
  }

  /** Matches every index of every table. */
  get indices(): string {
    return this.index("*", "*");
  }

  alias(table: string): string {
    return `${this.namespace}.${table}`;
  }

  template(table: string): string {
    return `${this.alias(table)}.${this.generation}`;
  }

  index(table: string, period: string): string {
    return `${this.template(table)}.${period}`;
  }

  of(places: readonly Place[]): string[] {
    return places.map(({ table, period }) => this.index(table, period));
  }

  /** Null for what is not the index of one of this generation's tables. */
  placeOf(index: string): Place | null {
    const [, table = "", , period = ""] = index.split(".");
    return this.index(table, period) === index ? { table, period } : null;
  }

  /** Covers these periods in one request, and the table's others too if the list would be too long. */
  covering(table: string, periods: readonly string[]): string {
    const list = periods.map((period) => this.index(table, period)).join();
    return encodeURIComponent(list).length > LIST_CHARS_MAX ? this.index(table, "*") : list;
  }
}

/** Lists of names, each short enough for one request. */
export function inShortLists(names: readonly string[]): string[][] {
  const size = Math.floor(LIST_CHARS_MAX / Math.max(...names.map(({ length }) => length + "%2C".length)));
  return [...Map.groupBy(names, (_, at) => Math.floor(at / size)).values()];
}
