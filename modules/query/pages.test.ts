import { expect, test } from "bun:test";
import { join } from "node:path";
import { randomFrom, times } from "../../test/exactness/random.ts";
import { scratchFolder } from "../../test/support/warehouse.ts";
import { DuckDbSink } from "../olap/duckdb/sink.ts";
import { inserts, mark, plan, THINGS, thing } from "../olap/things.contract.ts";
import { pagesOf } from "./pages.ts";
import { spanWhere } from "./spans.ts";

/** The ids in the order of their pages, and how many queries had no upper bound of time. */
async function walk(rows, limit) {
  using folder = scratchFolder();
  const sink = await DuckDbSink.open(join(folder.path, "tables.duckdb"), { memoryBytesMax: 256 * 2 ** 20 });
  await sink.prepare([THINGS]);
  await sink.write(mark(1), inserts(rows));
  let unbounded = 0;
  const query = (asked) => {
    if (spanWhere(asked.where, "time").toMs === Infinity) unbounded++;
    return sink.query(asked);
  };
  const pages = await Array.fromAsync(pagesOf(plan({ order: [], limit }), { query }));
  await sink.close();
  return { ids: pages.flat().map(({ id }) => Number(id)), unbounded };
}

test("each row comes once and in order, across ties, gaps and missing times", async () => {
  const { between, pick } = randomFrom(1);
  const timeAt = () => pick([null, 0, between(1, 5000), 1e12 + between(0, 1e7), between(0, 2e14)]);
  const rows = times(200, (id) => thing(id, { time: timeAt() }));
  const sorted = rows.toSorted((a, b) => (a.time ?? 1e15) - (b.time ?? 1e15));
  expect((await walk(rows, 10)).ids).toEqual(sorted.map(({ id }) => Number(id)));
});

test("of a steady run of rows, only the first page and the last search all that is left", async () => {
  const rows = times(205, (id) => thing(id, { time: 60_000 * id }));
  expect(await walk(rows, 10)).toEqual({ ids: times(205, (id) => id), unbounded: 2 });
});
