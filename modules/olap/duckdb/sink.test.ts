import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { times } from "../../../test/exactness/random.ts";
import { scratchFolder } from "../../../test/support/warehouse.ts";
import { inserts, mark, plan, sinkContract, thing } from "../sink.contract.ts";
import { DuckDbSink } from "./sink.ts";

const open = (place, options) =>
  DuckDbSink.open(join(place, "tables.duckdb"), { memoryBytesMax: 256 * 2 ** 20, ...options });

describe("with every label in memory", () => sinkContract(open));
describe("with room for one label", () => sinkContract((place) => open(place, { labelCharsMax: 40 })));

async function filled(rows) {
  const folder = scratchFolder();
  const sink = await open(folder.path);
  await sink.prepare([plan().table]);
  await sink.write(mark(1), inserts(rows));
  return Object.assign(sink, { [Symbol.asyncDispose]: () => sink.close().finally(folder[Symbol.dispose]) });
}

test("a query that is under way is stopped when it is cancelled", async () => {
  await using sink = await filled(times(20_000, (id) => thing(id, { label: `${id}` })));
  const controller = new AbortController();
  const outcome = sink.query(plan(), controller.signal).then(() => "finished", String);
  controller.abort("cancelled");
  expect(await outcome).toBe("cancelled");
});

test("a batch that fails is not stored in part, and writing it again does not claim that it is", async () => {
  await using sink = await filled([thing(1)]);
  const batch = [...inserts([thing(2)]), ...inserts([thing(3)], { ...plan().table, name: "unprepared" })];
  const write = () =>
    sink.write(mark(2), batch).then(
      () => "stored",
      () => "failed",
    );
  expect(await write()).toBe("failed");
  expect([await sink.query(plan()), await sink.lastBatches()]).toEqual([[thing(1)], [mark(1)]]);
  expect(await write()).toBe("failed");
});
