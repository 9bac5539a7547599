import { expect, test } from "bun:test";
import { join } from "node:path";
import { randomFrom, times } from "../../../../test/exactness/random.ts";
import { scratchFolder } from "../../../../test/support/warehouse.ts";
import { COLUMNS, EVENTS, inserts, mark, PAIRS, plan, THINGS, thing } from "../../things.contract.ts";
import { blockMaker } from "../blocks.ts";
import { ROW_GROUP_ROWS } from "../layout.ts";
import { DuckDbSink } from "../sink.ts";
import { dropRepeats } from "./repeats.ts";

const TEXTS = [null, "short", "a text too long to lie in place", "茶"];
const WIDE_EVENTS = { ...EVENTS, columns: { ...COLUMNS, hash: EVENTS.columns.hash } };

test("a row is left out if its whole key comes again, in its own block or a later one", () => {
  const blockOf = (...keys) => {
    const rows = keys.map(([hash, number]) => ({ hash, number, time: 0 }));
    return blockMaker(EVENTS)(1, inserts(rows)[0].changes, () => 0);
  };
  const blocks = [
    blockOf([1n, 0]),
    blockOf([1n, 1], [1n, 0], [1n, 1]),
    blockOf([1n + 2n ** 32n, 0], [1n, 0]),
  ];
  dropRepeats(EVENTS, blocks);
  expect(blocks.map(({ count }) => count)).toEqual([0, 1, 2]);
});

test.each([
  ["events", WIDE_EVENTS, (at) => ({ hash: BigInt(at >> 1) << 20n, number: at % 2 })],
  ["short keys", THINGS, () => ({})],
  ["long keys", THINGS, (at) => ({ id: `${10 ** 14 + at}` })],
  ["pairs", PAIRS, (at) => ({ code: `${at % 3}` })],
])("large transactions keep the last of each row: %s", async (_, table, keyAt) => {
  using folder = scratchFolder();
  const sink = await DuckDbSink.open(join(folder.path, "tables.duckdb"), { memoryBytesMax: 256 * 2 ** 20 });
  await sink.prepare([table]);
  const { between, pick } = randomFrom(1);
  const rows = new Map();
  const changeAt = (at) => {
    const values = { text: pick(TEXTS), label: pick(TEXTS), money: pick([null, between(0, 99)]), date: at };
    const before = table.events ? null : (rows.get(at) ?? null);
    const after = before && between(0, 4) === 0 ? null : thing(at, { ...values, time: at, ...keyAt(at) });
    rows.set(at, after);
    return { before, after };
  };

  for (let number = 1; number <= 8; number++) {
    const places = new Set(times(ROW_GROUP_ROWS / 3, () => between(0, 2 * ROW_GROUP_ROWS)));
    await sink.write(mark(number), [{ table, changes: [...places].map(changeAt) }]);
    if (number % 4 > 0) continue;
    const expected = [...rows.values()].filter(Boolean).sort((a, b) => a.date - b.date);
    const all = plan({ order: [{ name: "date", descending: false }] }, table);
    const synced = sink.sync();
    expect(await sink.query(all)).toEqual(expected);
    await synced;
    expect(await sink.query(all)).toEqual(expected);
  }
  await sink.close();
});
