// The groups of a plan, as a stream. Buckets come sorted by the fields without a grain, then by any value that a
// pass counts, then by cells of time. So only the periods of one combination of those fields are held at once.
import type { Row, Value } from "../../../model/mod.ts";
import type { Plan } from "../../../query/mod.ts";
import { fromStored } from "../fields.ts";
import { type Bucket, bucketPages, valuesOf } from "./buckets.ts";
import { type Layout, layoutOf } from "./layout.ts";
import { ROWS_HELD_MAX, tooLarge } from "./limits.ts";
import type { Reading } from "./reading.ts";
import { addBucket, emptyTotal, type Pass, passesOf } from "./totals.ts";

/** The groups that differ only in their periods, by those periods. */
type Block = Map<string, { readonly row: Row; lastValue: unknown }>;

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
      const periods = timed.map(({ cells }, at) => cells.periodOf(key[untimed.length + at] as number | null));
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
