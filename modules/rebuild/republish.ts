import type { Row, TableSchema } from "../model/mod.ts";
import { type PublishingOptions, publicationOf } from "../olap/mod.ts";
import { ALWAYS, type PlanRunner, wholeTable } from "../query/mod.ts";
import { hashText, ScratchMap } from "../rows/mod.ts";
import { after } from "../runtime/mod.ts";

const PAGE_ROWS = 20_000;

const digestOf = (value: string | null): string => String(hashText(value ?? ""));

/** Publishes the rows that a topic has otherwise or not at all, and tombstones for those that only it has. Nothing may be written meanwhile. */
export async function republish(
  table: TableSchema,
  sink: PlanRunner,
  { outlet, zone }: PublishingOptions,
  signal: AbortSignal,
): Promise<void> {
  using published = new ScratchMap();
  for await (const rows of outlet.published(table.name)) {
    signal.throwIfAborted();
    for (const { key, value } of rows) {
      published.delete(key);
      if (value !== null) published.add(key, digestOf(value));
    }
  }

  const sortKey = [...new Set([...(table.time === null ? [] : [table.time]), ...table.key])];
  const order = sortKey.map((name) => ({ name, descending: false }));
  let last: Row | undefined;
  do {
    const where = last ? after(last, sortKey) : ALWAYS;
    const page = await sink.query({ ...wholeTable(table, zone), where, order, limit: PAGE_ROWS }, signal);
    const { rows } = publicationOf(
      { table, changes: page.map((row) => ({ before: null, after: row })) },
      zone,
    );
    const differing = rows.filter(({ key, value }) => published.get(key) !== digestOf(value));
    for (const { key } of rows) published.delete(key);
    await outlet.publish([{ table: table.name, rows: differing }]);
    last = page[PAGE_ROWS - 1];
  } while (last);

  for (const page of published.pages())
    await outlet.publish([{ table: table.name, rows: page.map(([key]) => ({ key, value: null })) }]);
}
