import { expect, test } from "bun:test";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { DuckDBInstance } from "@duckdb/node-api";
import { randomFrom, times } from "../../../../test/exactness/random.ts";
import { scratchFolder } from "../../../../test/support/warehouse.ts";
import { DAY_MS, Zone } from "../../../calendar/mod.ts";
import { change, grouped, inserts, mark, THINGS, thing, total, valuesOf } from "../../things.contract.ts";
import { DuckDbSink } from "../sink.ts";

const table = { ...THINGS, lookups: [], node: { ...THINGS, kind: "sourceTable" } };
const SUMS = { table, by: [], totals: [{ aggregate: "sum", column: "number" }], grain: "day" };
const summed = grouped([], [total("sum", "number")]);
/** One for each hour of three days. */
const ROWS = times(72, (hour) => thing(hour, { number: 1, time: hour * 3_600_000 }));
const NEVER = { rollupPauseMs: 60_000 };

async function open(folder, { rollups = [SUMS], ...options } = {}) {
  const usual = { memoryBytesMax: 2 ** 28, rollupDayRowsMin: 1, rollupPauseMs: 1 };
  const sink = await DuckDbSink.open(join(folder.path, "tables.duckdb"), { ...usual, ...options });
  await sink.prepare([THINGS]);
  if (rollups) await sink.rollUp(rollups, new Zone("UTC"), console);
  return Object.assign(sink, { [Symbol.asyncDispose]: () => sink.close() });
}

async function rolledFolder(options) {
  const folder = scratchFolder();
  await using sink = await open(folder, options);
  await sink.write(mark(1), inserts(ROWS));
  await sink.rolledUp();
  return folder;
}

async function sumAndHours(sink) {
  const [, hours = 0] = /for (\d+) hours/.exec((await sink.translate(summed)).sql) ?? [];
  return [(await valuesOf(sink, summed))[0][0], Number(hours)];
}

test("rollups appear on tables that were stored without them, and are there after a restart", async () => {
  using folder = await rolledFolder({ rollups: null });
  {
    await using sink = await open(folder);
    await sink.rolledUp();
  }
  await using sink = await open(folder, NEVER);
  expect([await sumAndHours(sink), await sink.lastBatches()]).toEqual([[72, 72], [mark(1)]]);
});

test("a day with few rows gets no rollup", async () => {
  using folder = await rolledFolder({ rollupDayRowsMin: 100 });
  await using sink = await open(folder, NEVER);
  expect(await sumAndHours(sink)).toEqual([72, 0]);
});

test.each([
  ["keeps no rollups", null],
  ["keeps other rollups", [{ ...SUMS, grain: "hour" }]],
])("they are not trusted after writes by a process that %s", async (_, rollups) => {
  using folder = await rolledFolder();
  {
    await using sink = await open(folder, { ...NEVER, rollups });
    await sink.write(mark(2), change(ROWS[0], null));
  }
  await using sink = await open(folder, NEVER);
  expect(await sumAndHours(sink)).toEqual([71, 0]);
});

test("the rows of parts that a crash has left unlisted are not counted", async () => {
  using folder = await rolledFolder();
  const instance = await DuckDBInstance.create(join(folder.path, "tables.duckdb"));
  const connection = await instance.connect();
  await connection.run("DELETE FROM _pieces");
  connection.closeSync();
  instance.closeSync();

  await using sink = await open(folder);
  await sink.rolledUp();
  expect(await sumAndHours(sink)).toEqual([72, 72]);
});

test("a crash keeps or loses a change together with the end of its day's rollup", async () => {
  using folder = await rolledFolder();
  await using sink = await open(folder, NEVER);
  const afterCrash = async () => {
    using copy = scratchFolder();
    cpSync(folder.path, copy.path, { recursive: true });
    await using reopened = await open(copy, NEVER);
    return await sumAndHours(reopened);
  };
  await sink.write(mark(2), change(ROWS[30], { ...ROWS[30], number: 11 }));
  expect(await afterCrash()).toEqual([72, 72]);
  await sink.sync();
  expect(await afterCrash()).toEqual([82, 48]);
});

test("expired rows leave the rollups too", async () => {
  using folder = await rolledFolder();
  {
    await using sink = await open(folder, NEVER);
    await sink.expire(THINGS, 1.5 * DAY_MS);
  }
  await using sink = await open(folder, NEVER);
  expect(await sumAndHours(sink)).toEqual([36, 24]);
});

test("a day that keeps changing is rolled up as far as it is quiet, once a query wants it", async () => {
  using folder = await rolledFolder();
  await using sink = await open(folder, { rollupPauseMs: 10 });
  let [batch, hours] = [1, 0];
  while (hours !== 68) {
    await sink.write(mark(++batch), inserts([thing(`new ${batch}`, { number: 1, time: ROWS[68].time })]));
    const found = await sumAndHours(sink);
    expect(found[0]).toBe(71 + batch);
    hours = found[1];
  }
});

test("a query counts a row once, though a write that overtakes it moves the row out of a rollup", async () => {
  const { between } = randomFrom(1);
  using folder = await rolledFolder();
  await using sink = await open(folder, NEVER);
  await sink.write(mark(2), inserts([thing("untimed", { number: 1 })]));
  for (const day of [0, 1, 2]) {
    const before = ROWS[24 * day + between(0, 23)];
    const answers = times(5, () => valuesOf(sink, summed));
    await sink.write(mark(3 + day), change(before, { ...before, time: null }));
    expect(await Promise.all(answers)).toEqual(times(5, () => [[73]]));
  }
});

test("a day that changes while it is being rolled up is rolled up again", async () => {
  using folder = scratchFolder();
  await using sink = await open(folder);
  const oneEachDay = (name) =>
    inserts(times(10, (day) => thing(`${name} ${day}`, { number: 1, time: day * DAY_MS })));
  await sink.write(mark(1), oneEachDay("first"));
  while (!(await sink.translate(summed)).sql.includes("rollup")) await setTimeout(1);
  await sink.write(mark(2), oneEachDay("second"));
  await sink.rolledUp();
  expect(await sumAndHours(sink)).toEqual([20, 240]);
});

test("of many scattered days, only a few come from a rollup", async () => {
  using folder = scratchFolder();
  await using sink = await open(folder);
  await sink.write(mark(1), inserts(times(10, (at) => thing(at, { number: 1, time: 2 * at * DAY_MS }))));
  await sink.rolledUp();
  expect(await sumAndHours(sink)).toEqual([10, 8 * 24]);
});
