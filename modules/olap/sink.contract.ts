import { describe, expect, test } from "bun:test";
import { randomFrom, seeds, times } from "../../test/exactness/random.ts";
import { scratchFolder } from "../../test/support/warehouse.ts";
import { TIME_MAX_MS, TIME_MIN_MS } from "../calendar/mod.ts";
import { expiryPromises } from "./expiry.contract.ts";
import { planPromises } from "./plans.contract.ts";
import { readingPromises } from "./reading.contract.ts";
import {
  BIGGEST,
  change,
  EVENTS,
  inserts,
  mark,
  PAIRS,
  plan,
  TABLES,
  THINGS,
  thing,
} from "./things.contract.ts";

/**
 * What every sink promises. `open(place)` gives the same sink for the same place, which is a new, empty folder.
 * `inParts` is for a sink without transactions, in which a crash can leave part of a batch.
 */
export function sinkContract(open, { inParts = false } = {}) {
  const promise = (name, check) =>
    test(name, async () => {
      using place = scratchFolder();
      let sink = null;
      const reopen = async () => {
        await sink?.close();
        sink = await open(place.path);
        await sink.prepare(TABLES);
        return sink;
      };
      await check(await reopen(), reopen).finally(() => sink.close());
    });
  describe("the sink contract", () => {
    describe("values", () => valuePromises(promise));
    describe("batches", () => batchPromises(promise));
    if (inParts) describe("batches stored in part", () => partPromises(promise));
    describe("expiry", () => expiryPromises(promise));
    describe("plans", () => planPromises(promise));
    describe("reading", () => readingPromises(promise));
  });
}

function valuePromises(promise) {
  const TEXTS = ["", " ", "a", "A", "twelve bytes", "thirteen byte", "é", "茶🍵", "\0", "a\0b", "a\0c"];
  TEXTS.push("a NUL \0 in a longer text", "'\"\\\n\t,%", "\\N", "null", "长".repeat(50_000));

  promise("every kind comes back as it was written", async (sink, reopen) => {
    const columns = {
      text: TEXTS,
      label: TEXTS,
      code: ["007", "9223372036854775807123"],
      flag: [true, false],
      number: [0, -1, 2 ** 31, 2 ** 32, -(2 ** 32) - 1, BIGGEST, -BIGGEST],
      money: [0, -1, BIGGEST, -BIGGEST],
      time: [0, -1, TIME_MIN_MS, TIME_MAX_MS],
      date: [0, -719_162, 2_932_896],
    };
    const rows = Object.entries(columns)
      .flatMap(([name, values]) => values.map((value) => ({ [name]: value })))
      .map((values, id) => thing(id, values));
    const events = [0n, 1n, 2n ** 63n, 2n ** 64n - 1n].map((hash) => ({ hash, number: 0, time: null }));
    await sink.write(mark(1), [...inserts(rows), ...inserts(events, EVENTS)]);
    expect(await sink.query(plan())).toEqual(rows);
    expect(await (await reopen()).query(plan({}, EVENTS))).toEqual(events);
  });

  promise("a hash that is no key may be null", async (sink) => {
    const table = { ...EVENTS, name: "joined", key: ["number"], events: false };
    const rows = times(4999, (number) => ({
      hash: number % 3 ? BigInt(number - 1) : null,
      number,
      time: null,
    }));
    await sink.prepare([...TABLES, table]);
    await sink.write(mark(1), inserts(rows, table));
    expect(await sink.query(plan({}, table))).toEqual(rows);
  });

  promise("thousands of rows keep their own values and nulls", async (sink) => {
    const { pick } = randomFrom(1);
    const rows = times(5000, (id) =>
      thing(id, {
        text: pick([null, `${id}`, `茶${id}`, `a text too long to be inlined ${id}`]),
        label: pick([null, `label ${id % 50}`]),
        number: id < 2500 ? pick([null, id]) : id,
        flag: pick([null, true, false]),
        date: pick([null, id]),
      }),
    );
    await sink.write(mark(1), inserts(rows));
    expect(await sink.query(plan())).toEqual(rows);
  });
}

function batchPromises(promise) {
  promise("the last batch is remembered, even an empty one", async (sink, reopen) => {
    expect(await sink.lastBatches()).toEqual([]);
    await sink.write(mark(1), inserts([thing(1)]));
    expect(await sink.lastBatches()).toEqual([mark(1)]);
    await sink.write(mark(2), inserts([]));
    expect(await (await reopen()).lastBatches()).toEqual([mark(2)]);
  });

  promise("preparing again creates the missing tables, and keeps the rest", async (sink) => {
    const added = { ...THINGS, name: "added" };
    await sink.write(mark(1), inserts([thing(1)]));
    await sink.prepare([...TABLES, added]);
    await sink.write(mark(2), inserts([thing(2)], added));
    expect([await sink.query(plan()), await sink.query(plan({}, added))]).toEqual([[thing(1)], [thing(2)]]);
  });

  promise("a row is found by its key and time alone, wherever in time it moves", async (sink) => {
    const moves = [5, 5, 9e11, -7, null, null, 3].map((time, number) => thing(1, { time, number }));
    let [before, batch] = [null, 0];
    for (const after of [...moves, null, moves[4], null]) {
      await sink.write(mark(++batch), change(before && thing(1, { time: before.time }), after));
      expect(await sink.query(plan())).toEqual(after ? [after] : []);
      before = after;
    }
  });

  promise("an event is kept once, however often it comes", async (sink, reopen) => {
    const [a, b, c] = [5, 9e11, null].map((time, number) => ({ hash: 7n, number, time }));
    await sink.write(mark(1), inserts([a, a, c, b, c, a], EVENTS));
    expect(await sink.query(plan({}, EVENTS))).toEqual([a, b, c]);
    await sink.write(mark(2), inserts([c], EVENTS));
    const reopened = await reopen();
    await reopened.write(mark(3), inserts([b, b], EVENTS));
    expect(await reopened.query(plan({}, EVENTS))).toEqual([a, b, c]);
  });

  promise("writing the last batch again doubles nothing", async (sink, reopen) => {
    const last = [
      ...inserts([thing(2, { code: "1" })], PAIRS),
      ...change(thing(1), thing(1, { label: "new" })),
    ];
    await sink.write(mark(1), inserts([thing(1)]));
    await sink.write(mark(2), last);
    await sink.write(mark(2), last);
    const reopened = await reopen();
    await reopened.write(mark(2), last);
    expect(await reopened.query(plan())).toEqual([thing(1, { label: "new" })]);
    expect(await reopened.count(plan({}, PAIRS))).toBe(1);
  });

  for (const seed of seeds(2)) {
    promise(`writes in flight together are stored in order (seed ${seed})`, async (first, reopen) => {
      const { between, chance, pick } = randomFrom(seed);
      const stored = new Map([THINGS, PAIRS].map((table) => [table, times(12, () => null)]));
      const revise = (table, rows) =>
        rows.flatMap((before, at) => {
          if (chance(0.6)) return [];
          const values = { time: pick([null, between(-9, 9) * 1e10]), label: `label ${between(0, 40)}` };
          const row = thing(table === PAIRS ? at % 4 : at, { ...values, code: `${at >> 2}` });
          rows[at] = before && chance(0.3) ? null : row;
          return { before, after: rows[at] };
        });
      let [sink, batch] = [first, 0];
      for (let round = 0; round < 4; round++) {
        const writes = times(Math.min(sink.writesInFlightMax, 8), () =>
          sink.write(
            mark(++batch),
            Array.from(stored, ([table, rows]) => ({ table, changes: revise(table, rows) })),
          ),
        );
        await Promise.all([...writes, sink.query(plan())]);
        if (round === 1) sink = await reopen();
        for (const [table, rows] of stored)
          expect(await sink.query(plan({}, table))).toEqual(rows.filter(Boolean));
        expect((await sink.lastBatches()).at(-1)).toEqual(mark(batch));
      }
    });
  }
}

/** Writing some of a batch's changes under its mark leaves what a crash would. */
function partPromises(promise) {
  const [here, moved, movedAgain] = [5, 9e11, 7].map((time, number) => thing(1, { time, number }));
  const event = { hash: 7n, number: 0, time: 5 };

  promise("writing a batch again completes it", async (sink, reopen) => {
    await sink.write(mark(1), inserts([here, thing(2)]));
    const changes = [...change(here, moved)[0].changes, { before: thing(2), after: null }];
    await sink.write(mark(2), [{ table: THINGS, changes: changes.slice(0, 1) }]);
    const reopened = await reopen();
    expect(await reopened.lastBatches()).toEqual([mark(2)]);
    await reopened.write(mark(2), [{ table: THINGS, changes }, ...inserts([event], EVENTS)]);
    expect([await reopened.query(plan()), await reopened.query(plan({}, EVENTS))]).toEqual([
      [moved],
      [event],
    ]);
  });

  promise("completing one batch keeps the marks and the rows of those after it", async (sink, reopen) => {
    await sink.write(mark(1), inserts([here]));
    const last = change(moved, movedAgain);
    await Promise.all([sink.write(mark(2), []), sink.write(mark(3), last)]);
    await (await reopen()).write(mark(2), change(here, moved));
    const reopened = await reopen();
    expect(await reopened.lastBatches()).toEqual([mark(2), mark(3)]);
    await reopened.write(mark(2), change(here, moved));
    await reopened.write(mark(3), last);
    expect(await reopened.query(plan())).toEqual([movedAgain]);
  });
}
