// The same rows and plans in DuckDB and in each server, at and past the limits that the servers have.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { join } from "node:path";
import { FLAVORS, namespaceIn } from "../../../test/e2e/support/elasticsearch.ts";
import { service } from "../../../test/e2e/support/services.ts";
import { randomFrom, seeds, times } from "../../../test/exactness/random.ts";
import { scratchFolder } from "../../../test/support/warehouse.ts";
import { Zone } from "../../calendar/mod.ts";
import { GRAINS } from "../../model/mod.ts";
import { and, isNull, not, or } from "../../query/mod.ts";
import { DuckDbSink } from "../duckdb/sink.ts";
import { field, grouped, inserts, mark, plan, total } from "../things.contract.ts";

const ODD = { ...plan().table, name: "odd" };
const MANY = { ...plan().table, name: "many", columns: {} };
for (const column of ["id", "code", "label", "money", "time"]) MANY.columns[column] = ODD.columns[column];
const TABLES = [ODD, MANY];

const LONG = `${"长".repeat(7999)}🍵${"x".repeat(4000)}`;
const TEXTS = [
  "",
  "a",
  "A",
  "b",
  "Éa",
  "éA",
  "İi",
  "ΣΑΣ",
  "～",
  "🍵",
  "a.b",
  "a-b]",
  "^",
  "_stamp",
  "10",
  "9",
  "007",
];
TEXTS.push("z".repeat(300), `${"z".repeat(299)}A`, "长".repeat(8000), LONG);
TEXTS.push(...["b", "a", "É", "c", "aa"].map((end) => LONG + end));
const NUMBERS = [0, 1, -1, 7, 250, -300, Number.MAX_SAFE_INTEGER, -Number.MAX_SAFE_INTEGER + 2];
// Changes of the clocks: by half an hour, back across midnight, over a whole day, and from an odd offset.
const MOMENTS = ["2024-04-06T15:00Z", "2006-10-29T02:31Z", "2011-12-30T10:00Z", "1972-01-07T00:44:30Z"]
  .concat("2024-11-03T06:00Z", "1950-01-01T00:00Z")
  .flatMap((moment) =>
    [-90, -31, -0.5, 0, 20, 59, 1500].map((minutes) => Date.parse(moment) + minutes * 6e4),
  );
const ZONES = [
  "Australia/Lord_Howe",
  "America/St_Johns",
  "Pacific/Apia",
  "Africa/Monrovia",
  "America/New_York",
]
  .concat("Asia/Shanghai")
  .map((name) => new Zone(name));
const VALUES = { id: TEXTS, text: TEXTS, label: TEXTS.slice(0, 5), code: TEXTS, number: NUMBERS.slice(0, 6) };
Object.assign(VALUES, { money: NUMBERS, flag: [true, false], time: MOMENTS, date: [-1, 0, 19_000] });
const COLUMNS = Object.keys(VALUES);
const MEASURES = [
  ["count", [null]],
  ["countIf", ["flag"]],
  ["countDistinct", COLUMNS],
  ["sum", ["number", "money"]],
  ["min", ["number", "time"]],
  ["max", ["money", "date"]],
];

function oddRows({ pick, chance }) {
  return times(150, (at) => {
    const values = COLUMNS.map((column) => [column, chance(0.2) ? null : pick(VALUES[column])]);
    return { ...Object.fromEntries(values), id: TEXTS[at] ?? `${at}0` };
  });
}

function randomCondition(random, leaf, depth = 2) {
  const { pick, chance, between } = random;
  if (depth === 0 || chance(0.3)) return chance(0.3) ? not(leaf()) : leaf();
  return pick([and, or])(...times(between(1, 3), () => randomCondition(random, leaf, depth - 1)));
}

function randomLeaf({ pick, chance, between }, of, values) {
  const value = pick(values);
  if (typeof value === "string" && chance(0.4)) {
    const part = pick([value, value.slice(-3), value.slice(0, 2), value.slice(-60)]).toWellFormed();
    return { of, test: pick(["contains", "startsWith", "endsWith"]), text: part.toUpperCase() };
  }
  if (chance(0.1)) return isNull(of);
  if (chance(0.3)) return { of, test: "in", values: times(between(1, 4), () => pick(values)) };
  return { of, test: pick(["<", "<=", ">", ">="]), value };
}

function randomPlan(random) {
  const { pick, chance, between, shuffle } = random;
  const isGrouped = chance(0.65);
  const columns = shuffle(COLUMNS).slice(0, between(0, 2));
  const fields = [...new Set(isGrouped ? columns : [...columns, "id"])].map((column) => field(column));
  for (const grain of shuffle([...GRAINS]).slice(0, pick([0, 0, 1, 1, 2])))
    fields.push({ ...field("time", grain), name: grain });
  const totals = times(between(fields.length === 0 ? 1 : 0, 3), (at) => {
    const [aggregate, columns] = pick(MEASURES);
    return { ...total(aggregate, pick(columns)), name: `total${at}` };
  });
  const columnLeaf = (of = pick(COLUMNS)) => randomLeaf(random, of, VALUES[of]);
  const totalLeaf = () => randomLeaf(random, pick(totals).name, [0, 1, 2, 2.5, 7]);
  const order = shuffle([...fields, ...totals.filter(() => chance(0.4))]);
  const parts = {
    grouped: isGrouped,
    fields,
    totals,
    where: chance(0.7) ? randomCondition(random, columnLeaf) : and(),
    having: totals.length > 0 && chance(0.3) ? randomCondition(random, totalLeaf, 1) : and(),
    order: order.map(({ name }) => ({ name, descending: chance(0.5) })),
    limit: pick([null, 1, 5, 40]),
    offset: pick([0, 0, 3]),
    zone: pick(ZONES),
  };
  return plan(parts, ODD);
}

const BUYERS = 100_000;
const manyRows = times(BUYERS + 5000, (id) => ({
  id: `${id}`,
  // The first two are one value to a `cardinality` aggregation.
  code: ["8171399", "5299771"][id] ?? `${id % BUYERS}`,
  label: `label ${id % 12_000}`,
  money: (id * 7919) % 100_003,
  time: Date.UTC(2024, 0, 31) + id * 1500,
}));
const batch = [...inserts(oddRows(randomFrom(1)), ODD), ...inserts(manyRows, MANY)];

const folder = scratchFolder();
const duck = await DuckDbSink.open(join(folder.path, "tables.duckdb"), { memoryBytesMax: 2 ** 29 });
await duck.prepare(TABLES);
await duck.write(mark(1), batch);
afterAll(() => duck.close().finally(folder[Symbol.dispose]));

const shown = (value) =>
  JSON.stringify(value, (key, part) => {
    if (key === "table" || key === "type") return undefined;
    if (typeof part === "bigint") return `${part}n`;
    return part?.length > 400 && typeof part === "string" ? `${part.length}:${part.slice(-4)}` : part;
  });

for (const flavor of FLAVORS) {
  const cluster = namespaceIn((await service(flavor)).url);
  describe(flavor, () => {
    let sink = null;
    beforeAll(async () => {
      sink = await cluster.open(TABLES);
      await sink.write(mark(1), batch);
    });
    afterAll(() => cluster[Symbol.asyncDispose]());

    const agree = async (asked) => {
      const [found, expected] = await Promise.all([sink.query(asked), duck.query(asked)]);
      const at = expected.findIndex((row, at) => !Bun.deepEquals(row, found[at], true));
      expect([at, shown(found[at]), found.length], shown(asked)).toEqual([
        -1,
        shown(expected[at]),
        expected.length,
      ]);
      return found;
    };
    const many = (fields, totals, parts) =>
      grouped(
        fields.map((name) => field(name)),
        totals,
        { table: MANY, ...parts },
      );
    const [amount, buyers] = [total("sum", "money"), total("countDistinct", "code")];
    const by = (name, descending = false) => ({ name, descending });

    for (const seed of seeds(2)) {
      test(`random plans over long texts, large sums and odd clocks agree with DuckDB (seed ${seed})`, async () => {
        const random = randomFrom(seed);
        for (const asked of times(50, () => randomPlan(random))) {
          await agree(asked);
          if (random.chance(0.3)) expect(await sink.count(asked), shown(asked)).toBe(await duck.count(asked));
        }
      });
    }

    test("a column orders the rows that its own sum leaves level", async () => {
      const order = [by("sum"), by("money", true), by("id")];
      await agree(plan({ totals: [amount], order, limit: 80 }, ODD));
    });

    test("100,000 distinct values are counted exactly, and as many groups", async () => {
      expect(await agree(many([], [buyers]))).toEqual([{ countDistinct: BUYERS + 2 }]);
      expect(await sink.count(many(["code"], []))).toBe(BUYERS + 2);
      expect(await sink.count(plan({}, MANY))).toBe(manyRows.length);
    });

    test("more than 10,000 groups all come, and are ranked by their true totals", async () => {
      const order = [by("sum", true), by("label")];
      expect(await agree(many(["label"], [amount, total("count")], { order }))).toHaveLength(12_000);
      expect(await agree(many(["label"], [amount, buyers], { order, limit: 20 }))).toHaveLength(20);
    });

    test("no group is lost where a page ends at a value that another index lacks, and null sorts last", async () => {
      await using own = namespaceIn((await service(flavor)).url);
      const split = await own.open([MANY]);
      const rows = manyRows.slice(0, 5000).map((row, at) => ({
        ...row,
        label: at === 0 ? null : `${10_000 + at}`,
        time: Date.UTC(2024, at % 3, 15),
      }));
      await split.write(mark(1), inserts(rows, MANY));
      expect(await split.count(many(["label"], []))).toBe(rows.length);
      const first = await split.query(many(["label"], [], { order: [by("label")], limit: 2 }));
      expect(first).toEqual([{ label: "10001" }, { label: "10002" }]);
    });

    test("a page may begin far past 10,000 rows or groups", async () => {
      await agree(plan({ order: [by("money", true), by("id")], offset: 25_000, limit: 10_050 }, MANY));
      await agree(many(["code"], [amount], { order: [by("code", true)], offset: 11_000, limit: 3 }));
      expect(
        await sink.query(plan({ where: { of: "money", test: "<", value: 5 }, offset: 20_000 }, MANY)),
      ).toEqual([]);
    });

    test("an inner plan may give more values than a terms query usually takes", async () => {
      const inner = many(["code"], [], { where: { of: "money", test: "<", value: 70_000 }, order: [] });
      await agree(many([], [amount], { where: { of: "id", test: "inPlan", plan: inner } }));
    });

    test("all the pages of an answer are from one moment, and no point in time is left open", async () => {
      const moved = (row) => ({ before: row, after: { ...row, code: `moved ${row.id}` } });
      const totals = [total("count"), amount, buyers];
      const before = await duck.query(many([], totals));
      // Each batch moves rows from the first pages to the last, and keeps every total.
      let [number, reading] = [1, true];
      const writing = (async () => {
        for (; reading; number++)
          await sink.write(mark(number + 1), [{ table: MANY, changes: [moved(manyRows[10_000 + number])] }]);
      })();
      const found = await sink.query(many([], totals)).finally(() => {
        reading = false;
      });
      await writing;
      expect(found).toEqual(before);
      const { _all } = await cluster.call("GET", `${cluster.namespace}.many/_stats/search`);
      expect(_all.total.search.open_contexts).toBe(0);
    });

    test("a query that would hold too much is refused, and one under way can be cancelled", async () => {
      const wide = times(400, (at) => ({ ...total("count"), name: `count${at}` }));
      await expect(sink.query(many(["id"], wide))).rejects.toMatchObject({ code: "result_too_large" });
      const outcome = sink.query(many(["id"], [buyers]), AbortSignal.timeout(20));
      await expect(outcome).rejects.toMatchObject({ name: "TimeoutError" });
    });
  });
}
