import { expect } from "bun:test";
import { randomFrom, times } from "../../test/exactness/random.ts";
import { TIME_MIN_MS, Zone } from "../calendar/mod.ts";
import { GRAINS } from "../model/mod.ts";
import { and, isNull, not, or } from "../query/mod.ts";
import { matching, NAMES, SEARCHES } from "./searches.contract.ts";
import {
  asc,
  BIGGEST,
  desc,
  EVENTS,
  field,
  grouped,
  inserts,
  mark,
  PAIRS,
  plan,
  thing,
  total,
  valuesOf,
} from "./things.contract.ts";

/** What every sink promises of a plan's answer. */
export function planPromises(promise) {
  const FRUIT = [
    thing(2, { text: "Éclair", label: "Éclair", code: "9", money: 100, flag: true, time: 5, date: 1 }),
    thing(9, { text: "apple", label: "apple", code: "11", money: -30, flag: false, time: 6, date: 2 }),
    thing(10, { text: "Pine 5%_", label: "Pine 5%_", code: "9", money: 100, flag: true, time: 7, date: 3 }),
    thing(11),
  ];
  const given = (rows, name, check) =>
    promise(name, async (sink) => {
      await sink.write(mark(1), inserts(rows));
      await check(sink);
    });
  const idsOf = async (sink, parts) => (await sink.query(plan(parts))).map(({ id }) => Number(id));
  const is = (of, test, value) => ({ of, test, value });
  const among = (of, ...values) => ({ of, test: "in", values });
  const padding = times(40, (at) => `${100 + at}`);
  const codesWhere = (where, parts) => ({
    of: "id",
    test: "inPlan",
    plan: grouped([field("code")], [], { where, ...parts }),
  });
  const textTests = (of) => [
    [{ of, test: "contains", text: "P" }, [9, 10]],
    [{ of, test: "contains", text: "%" }, [10]],
    [{ of, test: "contains", text: "" }, [2, 9, 10]],
    [{ of, test: "startsWith", text: "p" }, [10]],
    [{ of, test: "startsWith", text: "éC" }, [2]],
    [{ of, test: "endsWith", text: "E" }, [9]],
    [{ of, test: "endsWith", text: "_" }, [10]],
    [among(of, "apple", "éclair", "it's"), [9]],
    [is(of, "<", "b"), [9, 10]],
    [isNull(of), [11]],
    [or(isNull(of), among(of, "apple")), [9, 11]],
    [and(not(isNull(of)), not(among(of, "apple"))), [2, 10]],
    [or(and(), among(of, "apple")), [2, 9, 10, 11]],
    [or(among(of, "apple"), is("time", ">", 6)), [9, 10]],
  ];

  given(FRUIT, "each condition picks its rows, and its negation all the others", async (sink) => {
    for (const [where, ids] of [
      [and(), [2, 9, 10, 11]],
      [or(), []],
      [and(is("money", ">", 0), is("time", ">", 5)), [10]],
      [or(is("money", "<", 0), is("date", ">=", 3)), [9, 10]],
      [and(not(among("code", "9")), not(or(is("money", "<", 0)))), [11]],
      [is("money", "<", 100), [9]],
      [is("money", "<=", 100), [2, 9, 10]],
      [is("money", ">", -30), [2, 10]],
      [is("money", ">=", -30), [2, 9, 10]],
      [is("money", ">", 99.5), [2, 10]],
      [is("time", "<", 7), [2, 9]],
      [is("time", "<=", 5), [2]],
      [or(is("time", ">=", 7), isNull("time")), [10, 11]],
      [among("time", 6), [9]],
      [among("date", 3), [10]],
      [among("money", 99.5, -30), [9]],
      [is("flag", ">", false), [2, 10]],
      [is("id", "<", "10"), [2, 9]],
      [is("code", ">=", "10"), [9]],
      [among("code"), []],
      [among("code", "11", ...padding), [9]],
      [among("money", -30, ...padding.slice(1).map(Number)), [9]],
      [among("flag", false), [9]],
      [codesWhere(and()), [9, 11]],
      [codesWhere(among("flag", true)), [9]],
      [codesWhere(and(), { order: [desc("code")], limit: 1 }), [11]],
      ...textTests("text"),
      ...textTests("label"),
    ]) {
      const others = [2, 9, 10, 11].filter((id) => !ids.includes(id));
      const found = [await idsOf(sink, { where }), await idsOf(sink, { where: not(where) })];
      expect(found, JSON.stringify(where)).toEqual([ids, others]);
    }
  });

  given(FRUIT, "the longest lists, the most filters and the deepest nesting work", async (sink) => {
    const others = times(50_000, (at) => 1e12 + at);
    expect(await idsOf(sink, { where: among("id", ...others.map(String), "9") })).toEqual([9]);
    expect(await idsOf(sink, { where: among("money", ...others, 100) })).toEqual([2, 10]);
    const ranges = times(500, (at) => and(is("time", ">=", 7 + 2 * at), is("time", "<", 8 + 2 * at)));
    expect(await idsOf(sink, { where: or(...ranges) })).toEqual([10]);
    const texts = times(1000, (at) => ({ of: "text", test: "contains", text: `e ${at}` }));
    expect(await idsOf(sink, { where: or(...texts) })).toEqual([10]);
    const nested = times(15, () => null).reduce(
      (inner) => and(not(isNull("id")), or(isNull("money"), inner)),
      among("code", "11"),
    );
    expect(await idsOf(sink, { where: nested })).toEqual([9, 11]);
  });

  const odd = ["it's", '"', "\\", "\\'", "\\x41", "a\0b", "\n", "{p:String}", "$1", "?", "*", "-- ;", "茶🍵"];
  const oddities = odd.map((text, id) => thing(id, { text, label: text }));
  given(oddities, "text in a condition is only text", async (sink) => {
    for (const [id, text] of odd.entries()) {
      const having = odd.flatMap((other, at) => (other.includes(text) ? at : []));
      expect(await idsOf(sink, { where: among("label", text) }), text).toEqual([id]);
      expect(await idsOf(sink, { where: { of: "text", test: "contains", text } }), text).toEqual(having);
    }
  });

  const cased = ["İSTANBUL", "ΟΔΟΣ", "STRAẞE", "𐐀"].map((text, id) => thing(id, { text }));
  given(cased, "case is ignored a character at a time, whatever stands beside it", async (sink) => {
    for (const [id, texts] of [["istan", "İST"], ["οδοσ", "Σ"], ["aße"], ["𐐨"]].entries()) {
      for (const text of texts)
        expect(await idsOf(sink, { where: { of: "text", test: "contains", text } }), text).toEqual([id]);
    }
  });

  const searched = NAMES.map((text, id) => thing(id, { text, label: text }));
  given([...searched, thing(99)], "a search finds the texts that have all its words", async (sink) => {
    for (const [search, ids] of SEARCHES) {
      for (const of of ["text", "label"])
        expect(await idsOf(sink, { where: matching(of, search) }), search).toEqual(ids);
    }
    const others = await idsOf(sink, { where: not(matching("label", "手机")) });
    expect([others.includes(0), others.includes(99)]).toEqual([false, true]);
  });

  const TOTALS = [total("count"), total("countIf", "flag"), total("countDistinct", "code")];
  TOTALS.push(total("sum", "money"), total("min", "money"), total("max", "time"));

  given(FRUIT, "totals skip nulls, and counts and sums of no rows are 0", async (sink) => {
    expect(await valuesOf(sink, grouped([], TOTALS))).toEqual([[4, 2, 2, 170, -30, 7]]);
    expect(await valuesOf(sink, grouped([], TOTALS, { where: or() }))).toEqual([[0, 0, 0, 0, null, null]]);
    expect(await valuesOf(sink, grouped([field("code")], TOTALS))).toEqual([
      ["9", 2, 2, 1, 200, 100, 7],
      ["11", 1, 0, 1, -30, -30, 6],
      [null, 1, 0, 0, 0, null, null],
    ]);
  });

  promise("a key has no least or greatest value in an empty table", async (sink) => {
    const totals = [total("min", "number"), total("max", "time"), total("countDistinct", "number")];
    expect(await valuesOf(sink, grouped([], totals, { table: EVENTS }))).toEqual([[null, null, 0]]);
  });

  given(FRUIT, "with no grouping, each total is that of its own row", async (sink) => {
    expect(await valuesOf(sink, plan({ fields: [field("id")], totals: TOTALS, offset: 1 }))).toEqual([
      ["9", 1, 0, 1, -30, -30, 6],
      ["10", 1, 1, 1, 100, 100, 7],
      ["11", 1, 0, 0, 0, null, null],
    ]);
  });

  const large = times(3001, (id) => thing(id, { money: BIGGEST }));
  given(large, "totals are exact, as a bigint where a number would not be", async (sink) => {
    const totals = [total("sum", "money"), total("countDistinct", "id"), total("max", "money")];
    expect(await valuesOf(sink, grouped([], totals))).toEqual([[3001n * BigInt(BIGGEST), 3001, BIGGEST]]);
  });

  given(FRUIT, "having tests totals, and a count ignores the limit and offset", async (sink) => {
    const having = not(is("min", "<", 0));
    const groups = grouped([field("code")], [total("min", "money")], { having, limit: 1, offset: 1 });
    expect([await valuesOf(sink, groups), await sink.count(groups)]).toEqual([[[null, null]], 2]);
    const none = plan({ where: among("code", "9"), limit: 0 });
    expect([await sink.query(none), await sink.count(none)]).toEqual([[], 2]);
  });

  given(FRUIT, "later orderings break ties, and a total can order groups", async (sink) => {
    expect(await idsOf(sink, { order: [desc("money"), desc("id")] })).toEqual([10, 2, 9, 11]);
    const ranking = grouped([field("code")], [total("sum", "money")], { order: [asc("sum")] });
    expect((await sink.query(ranking)).map(({ code }) => code)).toEqual(["11", null, "9"]);
  });

  // By UTF-16 units, the last two would change places.
  const texts = ["", "10", "9", "Z", "a", "é", "～", "🍵"];
  const codes = ["9", "a", "10", "11", "B0", "a0", "007", "100"];
  const sorted = texts.map((text, id) => thing(id, { text, label: text, code: codes[id], number: id - 4 }));
  const shuffled = randomFrom(1).shuffle([...sorted, thing(8)]);
  given(shuffled, "ids sort by length, text by its UTF-8 bytes, and nulls last", async (sink) => {
    for (const name of ["text", "label", "code", "number"]) {
      expect(await idsOf(sink, { order: [asc(name)] }), name).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8]);
      expect(await idsOf(sink, { order: [desc(name)] }), name).toEqual([7, 6, 5, 4, 3, 2, 1, 0, 8]);
      expect(await idsOf(sink, { order: [desc(name), asc("id")], limit: 2, offset: 1 }), name).toEqual([
        6, 5,
      ]);
    }
  });

  // Around changes of the clocks, one at midnight; a leap day; the turn of a year; before the epoch.
  const moments = ["2024-03-10T07:00Z", "2024-11-03T06:00Z", "2018-11-04T03:00Z", "2024-02-29T18:15Z"]
    .concat("2025-01-01T05:00Z", "1969-12-31T23:00Z")
    .flatMap((moment) => [-1, 0, 1_234_567].map((offsetMs) => Date.parse(moment) + offsetMs));
  const timed = [...moments, null].map((time, id) => thing(id, { time }));
  given(timed, "each grain gives the start of its period in the plan's zone", async (sink) => {
    for (const zone of ["UTC", "America/New_York", "America/Sao_Paulo", "Asia/Kathmandu"].map(
      (name) => new Zone(name),
    )) {
      for (const grain of GRAINS) {
        const starts = Map.groupBy(moments, (timeMs) => periodStart(zone.at(timeMs), grain));
        const expected = Array.from(starts, ([start, { length }]) => [start, length]).sort(
          ([a], [b]) => a - b,
        );
        const found = await valuesOf(sink, grouped([field("time", grain)], [total("count")], { zone }));
        expect(found, `${grain} in ${zone.timezone}`).toEqual([...expected, [null, 1]]);
      }
    }
  });

  // Its changes of the clocks are from a month to years apart.
  const casablanca = new Zone("Africa/Casablanca");
  const edges = casablanca.offsets(0, Date.UTC(2030, 0)).flatMap(({ fromMs }) => [fromMs - 1, fromMs]);
  const atEdges = edges.map((time, id) => thing(id, { code: "1", time }));
  promise("a day is right beside each change of the clocks, whatever the range", async (sink) => {
    // In a table with a time, each month would get an index of its own.
    await sink.write(mark(1), inserts(atEdges, PAIRS));
    const fields = [field("id"), field("time", "day")];
    for (const [first, last] of [
      [0, -1],
      [20, 21],
      [21, 22],
      [23, -1],
    ]) {
      const [fromMs, toMs] = [edges[first], edges.at(last)];
      const where = and(is("time", ">=", fromMs), is("time", "<=", toMs));
      const asked = plan({ fields, where, order: [asc("id")], zone: casablanca }, PAIRS);
      const expected = atEdges.filter(({ time }) => time >= fromMs && time <= toMs);
      expect(await valuesOf(sink, asked)).toEqual(
        expected.map(({ id, time }) => [id, periodStart(casablanca.at(time), "day")]),
      );
    }
  });

  const remote = [TIME_MIN_MS + 4e10, Date.parse("1600-02-29T12:00Z"), Date.parse("2299-12-31T12:00Z")];
  remote.push(Date.parse("2300-01-02T12:00Z"), Date.parse("9999-12-31T12:00Z"));
  const remotes = remote.map((time, id) => thing(id, { time }));
  given(remotes, "grains hold from the year 1 to 9999", async (sink) => {
    for (const grain of GRAINS) {
      const starts = remote.map((timeMs, id) => [periodStart(new Zone("UTC").at(timeMs), grain), `${id}`]);
      expect(await valuesOf(sink, plan({ fields: [field("time", grain), field("id")] })), grain).toEqual(
        starts,
      );
    }
  });

  given(FRUIT, "a cancelled query rejects with the reason, and the sink goes on", async (sink) => {
    const reason = new Error("no longer wanted");
    await expect(sink.query(plan(), AbortSignal.abort(reason))).rejects.toBe(reason);
    await expect(sink.count(plan(), AbortSignal.abort(reason))).rejects.toBe(reason);
    const controller = new AbortController();
    const [cancelled, other] = [sink.query(plan(), controller.signal), sink.query(plan())];
    controller.abort(reason);
    // It may have finished first.
    expect([reason, FRUIT]).toContainEqual(await cancelled.catch((error) => error));
    expect(await other).toEqual(FRUIT);
  });
}

function periodStart(time, grain) {
  const date = time.toPlainDate();
  const firstDay = {
    day: date,
    week: date.subtract({ days: date.dayOfWeek - 1 }),
    month: date.with({ day: 1 }),
    quarter: date.with({ month: date.month - ((date.month - 1) % 3), day: 1 }),
    year: date.with({ month: 1, day: 1 }),
  }[grain];
  const start =
    firstDay?.toZonedDateTime(time.timeZoneId) ?? time.round({ smallestUnit: grain, roundingMode: "floor" });
  return start.epochMilliseconds;
}
