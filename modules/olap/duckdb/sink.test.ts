import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { randomFrom, times } from "../../../test/exactness/random.ts";
import { scratchFolder } from "../../../test/support/warehouse.ts";
import { sinkContract } from "../sink.contract.ts";
import { COLUMNS, inserts, mark, plan, THINGS, thing } from "../things.contract.ts";
import { DuckDbSink } from "./sink.ts";

const open = (place, options) =>
  DuckDbSink.open(join(place, "tables.duckdb"), { memoryBytesMax: 256 * 2 ** 20, ...options });

describe("with every label in memory", () => sinkContract(open));
describe("with each batch in the file before the next", () =>
  sinkContract(async (place) => {
    const sink = await open(place);
    const write = sink.write.bind(sink);
    return Object.assign(sink, { write: (...batch) => sink.sync().then(() => write(...batch)) });
  }));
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

test("a table with a hundred labels is read whole in the least memory", async () => {
  const names = times(100, (at) => `label_${at}`);
  const each = (make) => Object.fromEntries(names.map((name, at) => [name, make(at)]));
  const wide = { ...THINGS, columns: { ...COLUMNS, ...each(() => COLUMNS.label) } };
  const rows = times(3000, (id) => ({ ...thing(id), ...each((at) => (at === id ? null : `${id + at}`)) }));
  using folder = scratchFolder();
  const sink = await open(folder.path, { memoryBytesMax: 128 * 2 ** 20 });
  await sink.prepare([wide]);
  await sink.write(mark(1), inserts(rows, wide));

  const scanned = [];
  await sink.scan(plan({}, wide), async (page) => scanned.push(...page), new AbortController().signal);
  expect(scanned).toEqual(rows);
  expect(await sink.query(plan({ limit: 10 }, wide))).toEqual(rows.slice(0, 10));
  await sink.close();
});

test("a copy has the batches written before it, and none written after", async () => {
  using folder = scratchFolder();
  await using sink = await filled([thing(1, { label: "a" })]);
  await sink.copyTo(join(folder.path, "tables.duckdb"));
  await sink.write(mark(2), inserts([thing(2)]));
  await sink.sync();
  const copy = await open(folder.path);
  expect([await copy.query(plan()), await copy.lastBatches()]).toEqual([
    [thing(1, { label: "a" })],
    [mark(1)],
  ]);
  await copy.close();
});

test("a batch that fails is not stored in part, and syncing again does not claim that it is", async () => {
  using folder = scratchFolder();
  const sink = await open(folder.path);
  await sink.prepare([plan().table]);
  await sink.write(mark(1), inserts([thing(1)]));
  await sink.sync();
  await sink.write(mark(2), [
    ...inserts([thing(2)]),
    ...inserts([thing(3)], { ...plan().table, name: "unprepared" }),
  ]);
  for (const _ of ["once", "again"]) expect(await sink.sync().catch(String)).toContain("was not prepared");
  await sink.close();

  const reopened = await open(folder.path);
  expect([await reopened.query(plan()), await reopened.lastBatches()]).toEqual([[thing(1)], [mark(1)]]);
  await reopened.close();
});

test("a query sees whole batches, whichever of them are being stored meanwhile", async () => {
  const { between, chance, pick } = randomFrom(1);
  const rows = times(200, (id) => thing(id, { number: 0, time: id, label: "first" }));
  await using sink = await filled(rows);
  const checks = [];
  for (let batch = 2; batch < 80; batch++) {
    // Each batch keeps the sum at 0, so a row that is missed or doubled shows.
    const [at, amount] = [between(0, 198), between(1, 1e6)];
    const changes = [amount, -amount].map((added, next) => {
      const before = rows[at + next];
      const values = {
        number: before.number + added,
        time: pick([null, between(0, 500)]),
        label: `${batch}`,
      };
      rows[at + next] = { ...before, ...values };
      return { before, after: rows[at + next] };
    });
    await sink.write(mark(batch), [{ table: plan().table, changes }]);
    if (chance(0.3)) checks.push(sink.sync());
    const checked = sink.query(plan()).then((found) => {
      expect([found.length, found.reduce((sum, { number }) => sum + number, 0)]).toEqual([200, 0]);
      expect(found.filter(({ label }) => label === null)).toEqual([]);
      expect(Math.max(...found.map(({ label }) => Number(label) || 0))).toBeGreaterThanOrEqual(batch);
    });
    if (chance(0.5)) await checked;
    checks.push(checked);
  }
  await Promise.all(checks);
  expect(await sink.query(plan())).toEqual(rows);
});
