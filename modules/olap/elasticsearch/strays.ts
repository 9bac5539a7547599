// A row is found by its time alone, so when a period gets an index, its rows that came earlier must move there.
import type { Row } from "../../model/mod.ts";
import { bulk } from "./bulk.ts";
import { line, TOMBSTONE } from "./documents.ts";
import { fieldOf, typeOf } from "./fields.ts";
import type { Place } from "./ledger.ts";
import { OTHER } from "./names.ts";
import type { Parts } from "./parts.ts";

const ROWS_PER_STEP = 1000;

/** Fills those of these indices that no batch has been stored in yet. After a crash it can be done again. */
export async function fetchStrays(parts: Parts, places: readonly Place[]): Promise<void> {
  for (const { table, period } of places) {
    const existing = parts.ledger.periodsOf(table);
    if (period !== OTHER && existing.get(period) === 0 && existing.has(OTHER))
      await move(parts, table, period);
  }
}

async function move(
  { cluster, names, periods, indices }: Parts,
  table: string,
  period: string,
): Promise<void> {
  const schema = indices.schemaOf(table);
  const time = schema.time as string;
  const { fromMs, toMs } = periods.span(period);
  const both = [OTHER, period].map((period) => ({ table, period }));
  const request = {
    index: names.index(table, OTHER),
    query: { range: { [fieldOf(time, typeOf(schema, time))]: { gte: fromMs, lt: toMs } } },
    size: ROWS_PER_STEP,
    version: true,
    allow_partial_search_results: false,
  };
  for (;;) {
    await indices.refresh(both);
    const { hits } = (await indices.persist(both, () => cluster.client.search<Row>(request))).hits;
    if (hits.length === 0) return;
    const copies = hits.map(({ _id = "", _version = 0, _source }) =>
      line(_id, _version, JSON.stringify(_source)),
    );
    await bulk(cluster, [{ index: names.index(table, period), lines: copies }]);
    const tombstones = hits.map(({ _id = "", _version = 0 }) => line(_id, _version, TOMBSTONE));
    await bulk(cluster, [{ index: request.index, lines: tombstones }]);
  }
}
