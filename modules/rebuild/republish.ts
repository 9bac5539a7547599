import type { Publication } from "../ingestion/mod.ts";
import { unlessAborted } from "../links/mod.ts";
import type { TableSchema } from "../model/mod.ts";
import { type PublishingOptions, publicationOf } from "../olap/mod.ts";
import { pagesOf, wholeTable } from "../query/mod.ts";
import { hashText, ScratchMap } from "../rows/mod.ts";
import type { Generation } from "../runtime/mod.ts";

const PAGE_ROWS = 20_000;

const digestOf = (value: string | null): string => String(hashText(value ?? ""));

/**
 * Publishes the rows that a topic has otherwise or not at all, and tombstones for those that only it has. Batches go on
 * meanwhile, and one of these may land behind a newer row, so the topic is level only once this finds nothing to publish.
 */
export async function republish(
  table: TableSchema,
  tables: Pick<Generation, "reader" | "settled">,
  { outlet, zone }: PublishingOptions,
  signal: AbortSignal,
): Promise<{ isLevel: boolean }> {
  using published = new ScratchMap();
  const news = outlet.published(table.name);
  for await (const rows of news()) {
    signal.throwIfAborted();
    for (const { key, value } of rows) {
      published.delete(key);
      if (value !== null) published.add(key, digestOf(value));
    }
  }
  // A row is published before it is stored.
  await unlessAborted(tables.settled(), signal);

  using changedSince = new ScratchMap();
  let isLevel = true;
  const mend = async (differing: Publication["rows"]): Promise<void> => {
    if (differing.length === 0) return;
    for await (const later of news()) for (const { key } of later) changedSince.add(key);
    const rows = differing.filter(({ key }) => changedSince.get(key) === undefined);
    isLevel &&= rows.length === 0;
    await outlet.publish([{ table: table.name, rows }]);
  };

  for await (const page of pagesOf({ ...wholeTable(table, zone), limit: PAGE_ROWS }, tables.reader, signal)) {
    const { rows } = publicationOf(
      { table, changes: page.map((row) => ({ before: null, after: row })) },
      zone,
    );
    await mend(rows.filter(({ key, value }) => published.get(key) !== digestOf(value)));
    for (const { key } of rows) published.delete(key);
  }

  for (const page of published.pages()) await mend(page.map(([key]) => ({ key, value: null })));
  return { isLevel };
}
