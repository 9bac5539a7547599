import type { Zone } from "../calendar/mod.ts";
import type { ColumnType, KeyedTotal, Row, TableSchema, Value } from "../model/mod.ts";
import {
  and,
  type Condition,
  isNull,
  not,
  type Pairing,
  type Plan,
  type Total,
  wholeTable,
} from "../query/mod.ts";

/** The most keys that one query carries, in or out. */
export const PAGE_KEYS = 10_000;
/** Rows that the sink may compare in one query. */
const JOINED_ROWS = 200_000;

export interface Reader {
  readonly zone: Zone;
  query(plan: Plan): Promise<Row[]>;
  /** In a group a row may be seen before a partner that was sent with it. Resolves once those of the rows seen so far are in. */
  levelled(): Promise<void>;
  /** Absent if the sink cannot join. */
  readonly unmatched?: (pairing: Pairing) => Promise<Row[]>;
}

/** A stretch of time, or the rows that have none. */
export type Span = { readonly fromMs: number; readonly toMs: number } | "untimed" | "all";

/** The rows of a span, or just those with some keys. */
export interface Piece {
  readonly span: Span;
  readonly keys?: readonly Value[];
}

const COUNT: Total = { name: "_count", aggregate: "count", column: null, type: { kind: "integer" } };

/** Reads one side of a check, in pieces whose size does not grow with the table. */
export class Totals {
  constructor(
    private readonly side: KeyedTotal,
    private readonly reader: Reader,
  ) {}

  /** Whole days since this time, newest first, joined until a span has enough rows for a query. */
  async spans(sinceMs: number): Promise<Span[]> {
    const { table } = this.side;
    if (table.time === null) return ["all"];
    const days = await this.reader.query({
      ...this.#grouped(sinceMs === -Infinity ? "all" : { fromMs: sinceMs, toMs: Infinity }),
      fields: [{ name: "_day", column: table.time, type: { kind: "time" }, grain: "day" }],
      totals: [COUNT],
      order: [{ name: "_day", descending: true }],
    });
    const timed = days.filter(({ _day }) => _day !== null);
    const spans: Span[] = [];
    const rowsMin = this.reader.unmatched ? JOINED_ROWS : PAGE_KEYS;
    let [rows, toMs] = [0, Infinity];
    for (const day of timed) {
      rows += Number(day._count);
      if (rows < rowsMin && day !== timed.at(-1)) continue;
      spans.push({ fromMs: Number(day._day), toMs });
      [rows, toMs] = [0, Number(day._day)];
    }
    return timed.length < days.length ? [...spans, "untimed"] : spans;
  }

  /** The first keys after this one, or after none. */
  page(piece: Piece, after: Value): Promise<Map<Value, bigint>> {
    const order = [{ name: "_key", descending: false }];
    return this.#read({ ...this.plan(piece, after), order, limit: PAGE_KEYS });
  }

  plan({ span, keys }: Piece, after: Value): Plan {
    const of = this.side.by;
    return this.#grouped(
      span,
      keys ? { test: "in", of, values: keys } : and(),
      after === null ? and() : { test: ">", of, value: after },
    );
  }

  async of(keys: readonly Value[], span: Span = "all"): Promise<Map<Value, bigint>> {
    if (keys.length === 0) return new Map();
    return this.#read(this.plan({ span, keys }, null));
  }

  async #read(plan: Plan): Promise<Map<Value, bigint>> {
    const figureOf = (row: Row): bigint =>
      plan.totals.map(({ name }) => BigInt(row[name] ?? 0)).reduce((total, less) => total - less);
    return new Map((await this.reader.query(plan)).map((row) => [row._key ?? null, figureOf(row)]));
  }

  #grouped(span: Span, ...conditions: Condition[]): Plan {
    const { table, by, sum, less, where } = this.side;
    const typeOf = (column: string): ColumnType => table.columns[column] as ColumnType;
    const sumOf = (column: string, at: number): Total => ({
      name: `_sum${at}`,
      aggregate: "sum",
      column,
      type: typeOf(column),
    });
    const chosen = Object.entries(where).flatMap(([of, values]): Condition[] =>
      values === undefined
        ? []
        : [values === null ? isNull(of) : { test: "in", of, values: [values].flat() }],
    );
    const known = [by, sum ?? by].map((column) => not(isNull(column)));
    return {
      ...wholeTable(table, this.reader.zone),
      fields: [{ name: "_key", column: by, type: typeOf(by) }],
      grouped: true,
      totals: sum === null ? [COUNT, ...less.map(sumOf)] : [sum, ...less].map(sumOf),
      where: and(...known, ...chosen, within(table, span), ...conditions),
    };
  }
}

function within({ time }: TableSchema, span: Span): Condition {
  if (time === null || span === "all") return and();
  if (span === "untimed") return isNull(time);
  const since: Condition = { test: ">=", of: time, value: span.fromMs };
  return span.toMs === Infinity ? since : and(since, { test: "<", of: time, value: span.toMs });
}
