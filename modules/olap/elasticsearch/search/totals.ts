// How a group's totals come from its buckets. There may be several: one for each cell of time, or for each value.
import type { Row, TableSchema, Value } from "../../../model/mod.ts";
import type { Total } from "../../../query/mod.ts";
import { fieldOf, typeOf } from "../fields.ts";
import type { Bucket, Metrics } from "./buckets.ts";

/** A sum may have left the whole numbers that a double holds. */
export class Inexact extends Error {}

/** Well within them, so that the test itself cannot be fooled by rounding. */
const EXACT_MAX = 2 ** 52;

interface Stats {
  readonly count: number;
  readonly sum: number;
  readonly min: number;
  readonly max: number;
}

/** One reading of the groups, which gives some of their totals. */
export interface Pass {
  readonly totals: readonly Total[];
  /** If set, each group has a bucket for each value of this field. */
  readonly byValueOf: string | null;
  readonly metrics: Metrics;
}

/** Distinct counts come from a bucket for each value. So do sums, if the server's doubles are not to be trusted. */
export function passesOf(table: TableSchema, asked: readonly Total[], sumByValue: boolean): Pass[] {
  const field = (column: string): string => fieldOf(column, typeOf(table, column));
  const totals = asked.map(
    (total): Total =>
      total.aggregate === "countDistinct" && table.key.join() === total.column
        ? { ...total, aggregate: "count", column: null }
        : total,
  );
  const counts = totals.filter(({ column }) => column === null);
  const byPass = Map.groupBy(
    totals.filter(({ column }) => column !== null),
    ({ aggregate, column }) =>
      aggregate === "countDistinct" || (aggregate === "sum" && sumByValue) ? field(column as string) : null,
  );
  if (byPass.size === 0) byPass.set(null, []);
  return Array.from(byPass, ([byValueOf, own], at) => {
    const measured = byValueOf === null ? own.map(({ column }) => column as string) : [];
    const metrics = measured.map((column) => [metricOf(column), { stats: { field: field(column) } }]);
    return { byValueOf, totals: at === 0 ? [...own, ...counts] : own, metrics: Object.fromEntries(metrics) };
  });
}

const metricOf = (column: string): string => `_${column}`;

export const emptyTotal = ({ aggregate }: Total): Value =>
  aggregate === "min" || aggregate === "max" ? null : 0;

/** `value` is the bucket's, in a pass by value, and `isNew` says that the group has had no bucket with it yet. */
export function addBucket(row: Row, pass: Pass, bucket: Bucket, value: unknown, isNew: boolean): void {
  for (const { name, aggregate, column } of pass.totals) {
    const total = row[name] as number;
    if (column === null) row[name] = total + bucket.doc_count;
    else if (pass.byValueOf === null)
      row[name] = withStats(aggregate, total, bucket[metricOf(column)] as Stats);
    else if (value === null) continue;
    else if (aggregate === "countDistinct") row[name] = total + Number(isNew);
    else row[name] = narrowed(BigInt(total) + BigInt(value as number) * BigInt(bucket.doc_count));
  }
}

function withStats(aggregate: Total["aggregate"], total: number | null, stats: Stats | undefined): Value {
  if (!stats?.count) return total;
  if (aggregate === "min" || aggregate === "max")
    return Math[aggregate](total ?? stats[aggregate], stats[aggregate]);
  // No partial sum can have been larger than the sum of the magnitudes, which this bounds.
  const magnitudes = stats.sum - 2 * stats.count * Math.min(0, stats.min);
  if (Math.abs(total ?? 0) + magnitudes > EXACT_MAX) throw new Inexact();
  return (total ?? 0) + stats.sum;
}

const narrowed = (sum: bigint): Value => (Number.isSafeInteger(Number(sum)) ? Number(sum) : sum);
