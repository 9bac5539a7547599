import { formatDate, type Zone } from "../../calendar/mod.ts";
import type { ColumnType, Value } from "../../model/mod.ts";
import { decimalText } from "../../query/mod.ts";
import type { Sides, TableReport, Totals } from "./report.ts";

type Side = keyof Sides<never>;

interface Day extends Record<Side, { rows: number; readonly sums: bigint[] }> {
  differing: number;
}

/** Each day's rows and money on both sides. A row is its values, in the order of `columns`. */
export class Tally {
  readonly #days = new Map<number | null, Day>();
  readonly #money: readonly { readonly name: string; readonly at: number; readonly scale: number }[];

  constructor(
    columns: readonly (readonly [name: string, type: ColumnType])[],
    private readonly timeAt: number,
    private readonly zone: Zone,
  ) {
    this.#money = columns.flatMap(([name, { kind, scale = 0 }], at) =>
      kind === "decimal" ? { name, at, scale } : [],
    );
  }

  dayOf(row: readonly Value[]): number | null {
    const timeMs = row[this.timeAt];
    return typeof timeMs === "number" ? this.zone.dayOf(timeMs) : null;
  }

  add(side: Side, row: readonly Value[]): void {
    const own = this.#dayFor(row)[side];
    own.rows++;
    this.#money.forEach(({ at }, place) => {
      own.sums[place] = (own.sums[place] ?? 0n) + BigInt(row[at] ?? 0);
    });
  }

  differ(row: readonly Value[]): void {
    this.#dayFor(row).differing++;
  }

  report(): Totals & Pick<TableReport, "days" | "differing"> {
    const days = [...this.#days].sort(([a], [b]) => (a ?? Infinity) - (b ?? Infinity));
    return {
      ...this.#totalsOf([...this.#days.values()]),
      days: days.map(([day, counted]) => ({
        day: day === null ? null : formatDate(day),
        ...this.#totalsOf([counted]),
      })),
    };
  }

  #dayFor(row: readonly Value[]): Day {
    return this.#days.getOrInsertComputed(this.dayOf(row), () => ({
      source: { rows: 0, sums: [] },
      warehouse: { rows: 0, sums: [] },
      differing: 0,
    }));
  }

  #totalsOf(days: readonly Day[]): Totals & { differing: number } {
    const both = <T>(of: (side: Side) => T): Sides<T> => ({
      source: of("source"),
      warehouse: of("warehouse"),
    });
    const totals = this.#money.map(({ name, scale }, place) => [
      name,
      both((side) =>
        decimalText(
          days.reduce((sum, day) => sum + (day[side].sums[place] ?? 0n), 0n),
          scale,
        ),
      ),
    ]);
    return {
      rows: both((side) => days.reduce((sum, day) => sum + day[side].rows, 0)),
      totals: Object.fromEntries(totals),
      differing: days.reduce((sum, day) => sum + day.differing, 0),
    };
  }
}
