// The server's zone database may differ from this process's, so it is never asked about zones. It counts in cells
// of a fixed width, each of which lies within one period, and this process adds up the cells of each period.
import { DAY_MS, type OffsetPeriod, type Zone } from "../../../calendar/mod.ts";
import type { Grain } from "../../../model/mod.ts";
import type { Span } from "../../../query/mod.ts";
import { CLOCK_GRAINS } from "../../../query/mod.ts";
import type { BucketSource } from "./buckets.ts";

const MONTHS: Partial<Record<Grain, number>> = { month: 1, quarter: 3, year: 12 };

const modulo = (value: number, divisor: number): number => ((value % divisor) + divisor) % divisor;
const commonDivisor = (a: number, b: number): number => (b === 0 ? a : commonDivisor(b, modulo(a, b)));

/** The cells for a grain over some span of time. */
export class Cells {
  readonly #offsets: readonly OffsetPeriod[];
  readonly #unitMs: number;
  readonly #widthMs: number;
  readonly #firstOffsetMs: number;

  constructor(
    private readonly grain: Grain,
    private readonly zone: Zone,
    span: Span,
  ) {
    const [first, ...later] = zone.offsets(span.fromMs, span.toMs);
    const firstOffsetMs = first?.offsetMs ?? 0;
    this.#offsets = later;
    this.#firstOffsetMs = firstOffsetMs;
    this.#unitMs = CLOCK_GRAINS[grain] ?? DAY_MS;
    // A cell must end wherever a unit does under any offset, and wherever the offset changes.
    this.#widthMs = later
      .flatMap(({ fromMs, offsetMs }) => [offsetMs - firstOffsetMs, fromMs + firstOffsetMs])
      .reduce((width, ms) => commonDivisor(ms, width), this.#unitMs);
  }

  /** Whether no shorter span would give wider cells. */
  get areWidest(): boolean {
    return this.#widthMs === this.#unitMs;
  }

  source(field: string): BucketSource {
    const offset = `${modulo(-this.#firstOffsetMs, this.#widthMs)}ms`;
    return { date_histogram: { field, fixed_interval: `${this.#widthMs}ms`, offset, missing_bucket: true } };
  }

  /** The start of the period that a cell is in. */
  periodOf(cellMs: number | null): number | null {
    if (cellMs === null) return null;
    const offsetMs =
      this.#offsets.findLast(({ fromMs }) => fromMs <= cellMs)?.offsetMs ?? this.#firstOffsetMs;
    const localMs = cellMs + offsetMs;
    if (this.#unitMs < DAY_MS) return cellMs - modulo(localMs, this.#unitMs);
    return this.zone.startOf(firstDayOf(this.grain, Math.floor(localMs / DAY_MS)));
  }
}

function firstDayOf(grain: Grain, day: number): number {
  // The epoch was a Thursday, and weeks start on Monday.
  if (grain === "week") return day - modulo(day + 3, 7);
  const months = MONTHS[grain];
  if (!months) return day;
  const date = new Date(day * DAY_MS);
  return date.setUTCMonth(date.getUTCMonth() - (date.getUTCMonth() % months), 1) / DAY_MS;
}
