// The groups of a plan, as a stream. Buckets come sorted by the fields without a grain, then by any value that a
// pass counts, then by cells of time. So only the periods of one combination of those fields are held at once.
import type { Row, Value } from "../../../model/mod.ts";
import type { Field, Plan } from "../../../query/mod.ts";
import { fieldOf, fromStored, lengthFieldOf } from "../fields.ts";
import type { Span } from "../periods.ts";
import { type Bucket, type BucketSource, bucketPages, valuesOf } from "./buckets.ts";
import { Cells } from "./grains.ts";
import { ROWS_HELD_MAX, tooLarge } from "./limits.ts";
import type { Query } from "./logic.ts";
import { spanWhere } from "./spans.ts";
import type { Texts } from "./texts.ts";
import { addBucket, emptyTotal, type Pass, passesOf } from "./totals.ts";
import type { View } from "./view.ts";

/** The groups that differ only in their periods, by those periods. */
type Block = Map<string, { readonly row: Row; lastValue: unknown }>;

export interface Reading {
  readonly view: View;
  readonly texts: Texts;
  /** Picks the plan's rows. */
  readonly query: Query;
  readonly sumByValue: boolean;
}

/** Whether the groups can come in the plan's order, but for long texts. */
export const comeInOrder = ({ order, fields }: Plan): boolean =>
  order.every(({ name }) => fields.some((field) => field.name === name && !field.grain));

export async function* groupsOf(plan: Plan, reading: Reading): AsyncGenerator<Row[]> {
  const layout = await layoutOf(plan, reading);
  const passes = passesOf(plan.table, plan.totals, reading.sumByValue).map((pass) =>
    blocksOf(pass, layout, reading),
  );
  // Each pass reads the same rows, so it gives the same blocks in the same order.
  for (;;) {
    const [first, ...others] = await Promise.all(passes.map(async (pass) => (await pass.next()).value));
    if (!first) return;
    yield Array.from(first, ([periods, { row }]) =>
      Object.assign(row, ...others.map((block) => block?.get(periods)?.row)),
    );
  }
}

interface Layout {
  readonly leading: readonly BucketSource[];
  /** The fields without a grain, and where each is among the leading sources. */
  readonly plain: readonly (Field & { readonly at: number })[];
  readonly timed: readonly { readonly name: string; readonly field: string; readonly cells: Cells }[];
}

async function layoutOf(plan: Plan, reading: Reading): Promise<Layout> {
  const order = plan.limit !== null && comeInOrder(plan) ? plan.order : [];
  const rank = ({ name }: Field): number => order.findIndex((ordering) => ordering.name === name) >>> 0;
  const leading: BucketSource[] = [];
  const plain = plan.fields
    .filter(({ grain }) => !grain)
    .toSorted((a, b) => rank(a) - rank(b))
    .map((field) => {
      const ordering = order[rank(field)];
      if (ordering && field.type.kind === "id")
        leading.push(valuesOf(lengthFieldOf(field.column), ordering.descending));
      return {
        ...field,
        at: leading.push(valuesOf(fieldOf(field.column, field.type), ordering?.descending)) - 1,
      };
    });
  const timed = [];
  for (const { name, column, type, grain } of plan.fields) {
    if (!grain) continue;
    const field = fieldOf(column, type);
    const cells = new Cells(grain, plan.zone, spanWhere(plan.where, column));
    timed.push({
      name,
      field,
      cells: cells.areWidest ? cells : new Cells(grain, plan.zone, await spanOf(field, reading)),
    });
  }
  return { leading, plain, timed };
}

async function spanOf(field: string, { view, query }: Reading): Promise<Span> {
  const { aggregations } = await view.search<{ span: { min: number | null; max: number | null } }>({
    size: 0,
    query,
    aggs: { span: { stats: { field } } },
  });
  return { fromMs: aggregations?.span.min ?? 0, toMs: (aggregations?.span.max ?? 0) + 1 };
}

async function* blocksOf(
  pass: Pass,
  layout: Layout,
  { view, texts, query }: Reading,
): AsyncGenerator<Block, undefined> {
  const { leading, plain, timed } = layout;
  const untimed = pass.byValueOf === null ? leading : [...leading, valuesOf(pass.byValueOf)];
  const sources = [...untimed, ...timed.map(({ cells, field }) => cells.source(field))];
  const newRow = (key: Bucket["key"], periods: readonly Value[]): Row => {
    const row: Row = {};
    for (const { name, type, at } of plain) row[name] = texts.whole(fromStored(key[at], type));
    timed.forEach(({ name }, at) => {
      row[name] = periods[at] ?? null;
    });
    for (const total of pass.totals) row[total.name] = emptyTotal(total);
    return row;
  };

  let block: Block = new Map();
  let previous: Bucket | undefined;
  for await (const page of bucketPages(view, query, sources, pass.metrics)) {
    for (const { column, at } of plain)
      await texts.fetch(
        column,
        page.map(({ key }) => key[at]),
      );
    for (const bucket of page) {
      const { key } = bucket;
      if (previous && plain.some(({ at }) => key[at] !== previous?.key[at])) {
        yield block;
        block = new Map();
      }
      previous = bucket;
      const periods = timed.map(({ cells }, at) => {
        const cellMs = key[untimed.length + at] as number | null;
        return cellMs === null ? null : cells.periodOf(cellMs);
      });
      const group = block.getOrInsertComputed(periods.join(), () => ({
        row: newRow(key, periods),
        lastValue: null,
      }));
      if (block.size > ROWS_HELD_MAX) tooLarge(`more than ${ROWS_HELD_MAX} periods`);
      const value = key[leading.length];
      addBucket(group.row, pass, bucket, value, value !== group.lastValue);
      group.lastValue = value;
    }
  }
  // With no fields, even no rows are a group.
  if (!previous && plain.length + timed.length === 0) block.set("", { row: newRow({}, []), lastValue: null });
  if (block.size > 0) yield block;
}
