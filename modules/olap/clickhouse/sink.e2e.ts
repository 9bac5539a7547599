import { afterAll, describe, expect, test } from "bun:test";
import { setTimeout } from "node:timers/promises";
import { scratchDatabase } from "../../../test/e2e/support/clickhouse.ts";
import { service } from "../../../test/e2e/support/services.ts";
import { times } from "../../../test/exactness/random.ts";
import { DAY_MS, TIME_MAX_MS, TIME_MIN_MS, Zone } from "../../calendar/mod.ts";
import { sinkContract } from "../sink.contract.ts";
import { change, inserts, mark, plan, thing } from "../things.contract.ts";

const { url } = await service("clickhouse");
const THINGS = { ...plan().table, grain: "one row per thing's id" };
const OTHERS = { ...THINGS, name: "others" };
const NOON_MS = Date.parse("2024-03-05T12:00:00.123+08:00");

const databases = new Map();
afterAll(() => Promise.all(databases.values().map((database) => database[Symbol.asyncDispose]())));
sinkContract((place) => databases.getOrInsertComputed(place, () => scratchDatabase(url)).open([]), {
  inParts: true,
});

const given = (name, check) =>
  test(name, async () => {
    await using database = scratchDatabase(url);
    await check(await database.open([THINGS, OTHERS]), database);
  });

describe("parts", () => {
  const PARTS = "FROM system.parts WHERE database = 'db' AND table = '_things_a' AND active";

  given("answers are exact before any merge, and the same after one", async (sink, { sql }) => {
    await sql("SYSTEM STOP MERGES db._things_a");
    const [kept, edited, moved, deleted] = times(4, (id) => thing(id, { time: NOON_MS }));
    const after = [kept, { ...edited, money: 1 }, { ...moved, time: NOON_MS + 40 * DAY_MS }];
    await sink.write(mark(1), inserts([kept, edited, moved, deleted, kept]));
    await sink.write(mark(2), change(edited, after[1]));
    await sink.write(mark(3), change(moved, after[2]));
    await sink.write(mark(4), change(deleted, null));
    const answers = async () => [await sink.query(plan()), await sql("SELECT id FROM db.things ORDER BY id")];
    const expected = [after, [["0"], ["1"], ["2"]]];
    expect(await sql(`SELECT toInt32(sum(rows)) ${PARTS}`)).toEqual([[9]]);
    expect(await answers()).toEqual(expected);
    await sql("SYSTEM START MERGES db._things_a");
    await sql("OPTIMIZE TABLE db._things_a FINAL");
    expect(await answers()).toEqual(expected);
  });

  given("are synced before an insert is answered", async (sink, { sql }) => {
    const syncs = async () =>
      Number(await sql("SELECT sum(value) FROM system.events WHERE event = 'FileSync'"));
    await sink.write(mark(1), inserts([thing(1)]));
    const before = await syncs();
    await sink.write(mark(2), inserts([thing(2)]));
    // The marks' part, and the table's.
    expect(await syncs()).toBeGreaterThanOrEqual(before + 2);
  });

  given("a stream of small batches makes few", async (sink, { sql }) => {
    await sql("SYSTEM STOP MERGES db._things_a");
    const startMs = performance.now();
    const writes = [];
    for (let id = 1; id <= 600; id++) {
      writes.push(sink.write(mark(id), inserts([thing(id)])));
      await setTimeout(3);
    }
    await Promise.all(writes);
    // A slower machine only raises this bound.
    const partsMax = 15 + (performance.now() - startMs) / 80;
    const [[parts]] = await sql(`SELECT toInt32(count()) ${PARTS}`);
    expect(parts).toBeLessThan(partsMax);
    expect(await sink.count(plan())).toBe(600);
  });

  given("one batch may span many years, and stray years share two partitions", async (sink, { sql }) => {
    const months = times(150, (month) => Date.UTC(2012, month, 10));
    const strays = [
      ...times(400, (year) => Date.UTC(1500 + year)),
      ...times(400, (year) => Date.UTC(2099 + year)),
    ];
    const rows = [...months, ...strays, TIME_MIN_MS, TIME_MAX_MS, null].map((time, id) =>
      thing(id, { time }),
    );
    await sink.write(mark(1), inserts(rows));
    expect(await sink.query(plan())).toEqual(rows);
    expect(await sql(`SELECT toInt32(uniqExact(partition)) ${PARTS}`)).toEqual([[152]]);
  });
});

given("a flush may hold more labels than two bytes can number", async (sink) => {
  for (const [batch, count] of [254, 255, 65_534, 65_535].entries()) {
    const rows = times(count, (id) => thing(id, { label: `${id}`, time: batch }));
    await sink.write(mark(batch + 1), inserts(rows));
    const last = plan({ where: { of: "time", test: ">=", value: batch }, offset: count - 2 });
    expect(await sink.query(last)).toEqual(rows.slice(-2));
  }
});

describe("views", () => {
  given("show real types, local times and the grain", async (sink, { sql }) => {
    const values = { label: "茶", money: -1990, flag: true, time: NOON_MS, date: 19_787 };
    await sink.write(mark(1), inserts([thing(1, values), thing(2)]));
    const shown = "label, toString(money), flag, time, date";
    expect(await sql(`SELECT ${shown} FROM db.things ORDER BY id`)).toEqual([
      ["茶", "-19.9", true, "2024-03-05 12:00:00.123", "2024-03-05"],
      [null, null, null, null, null],
    ]);
    expect(Object.fromEntries(await sql("DESCRIBE db.things"))).toEqual({
      id: "String",
      text: "Nullable(String)",
      label: "LowCardinality(Nullable(String))",
      code: "LowCardinality(Nullable(String))",
      number: "Nullable(Int64)",
      money: "Nullable(Decimal(18, 2))",
      flag: "Nullable(Bool)",
      time: "Nullable(DateTime64(3, 'Asia/Shanghai'))",
      date: "Nullable(Date32)",
    });
    const comments = "SELECT comment FROM system.tables WHERE database = 'db' AND name = 'things'";
    expect(await sql(comments)).toEqual([[THINGS.grain]]);
  });

  given(
    "a test of the time reads only that time's rows, as does Freshet's own",
    async (sink, { sql, open }) => {
      const rows = times(50_000, (id) => thing(id, { time: NOON_MS + 1000 * id }));
      await sink.write(mark(1), inserts(rows));
      const minute = "time >= '2024-03-05 13:00:00' AND time < '2024-03-05 13:01:00'";
      const few = `SELECT toInt32(count()) FROM db.things WHERE ${minute} SETTINGS max_rows_to_read = 20000`;
      expect(await sql(few)).toEqual([[60]]);
      const limited = await open([], { url: `${url}?ch_max_rows_to_read=20000` });
      const early = { of: "time", test: "<", value: NOON_MS + 5000 };
      expect(await limited.query(plan({ where: early }))).toEqual(rows.slice(0, 5));
      await expect(limited.query(plan())).rejects.toMatchObject({ code: "result_too_large" });
    },
  );

  given(
    "follow the generation that was prepared last, and go when it is dropped",
    async (first, database) => {
      const { sql, open } = database;
      const { grain: _, ...internal } = { ...THINGS, name: "internal" };
      const second = await open([THINGS, internal], { generation: "b", zone: new Zone("+05:45") });
      await first.write(mark(1), inserts([thing(1)]));
      await second.write(mark(1), inserts([thing(2, { time: 0 })]));
      expect(await sql("SELECT id, time FROM db.things")).toEqual([["2", "1970-01-01 05:45:00.000"]]);
      expect(await first.query(plan())).toEqual([thing(1)]);
      await first.drop();
      const names = await sql("SELECT name FROM system.tables WHERE database = 'db' ORDER BY name");
      expect(names.flat()).toEqual(["__journal_b", "_internal_b", "_things_b", "things"]);
    },
  );

  given("never replace somebody's table", async (sink, { sql }) => {
    await sql("CREATE TABLE db.theirs ENGINE = Log AS SELECT 'precious'");
    await expect(sink.prepare([{ ...THINGS, name: "theirs" }])).rejects.toThrow(/theirs .* did not make/);
    expect(await sql("SELECT * FROM db.theirs")).toEqual([["precious"]]);
  });
});

describe("a loss", () => {
  const LOSSES = {
    "the database": "DROP DATABASE db SYNC",
    "a table": "DROP TABLE db._others_a SYNC",
    "a table's rows": "TRUNCATE TABLE db._others_a",
    "the marks": "DROP TABLE db.__journal_a SYNC",
  };
  const fill = async (sink) => {
    await sink.write(mark(1), inserts([thing(1, { text: "first" })]));
    await sink.write(mark(2), [...change(thing(1), thing(1)), ...inserts([thing(2)], OTHERS)]);
  };

  for (const [lost, statement] of Object.entries(LOSSES)) {
    given(
      `of ${lost} stops writes and queries, and the next start begins afresh`,
      async (sink, { sql, open }) => {
        await fill(sink);
        await sql(statement);
        await expect(sink.write(mark(3), inserts([thing(3)]))).rejects.toThrow(/has lost.*Restart Freshet/);
        await expect(sink.query(plan())).rejects.toThrow(/has lost/);
        // The first of these starts makes the missing table again, which must not hide the loss.
        await open([THINGS, OTHERS]);
        const reopened = await open([THINGS, OTHERS]);
        expect(await reopened.lastBatches()).toEqual([]);
        await reopened.write(mark(1), inserts([thing(1, { text: "again" })]));
        expect(await reopened.query(plan())).toEqual([thing(1, { text: "again" })]);
        expect(await reopened.count(plan({}, OTHERS))).toBe(0);
      },
    );
  }

  given("found at the start is reported, and destroys nothing until a write", async (sink, database) => {
    await fill(sink);
    await database.sql(LOSSES["a table"]);
    await database.open([THINGS, OTHERS]);
    expect(database.warnings).toEqual([expect.stringMatching(/ClickHouse .* others was dropped or emptied/)]);
    expect(await database.sql("SELECT id FROM db.things")).toEqual([["1"]]);
  });

  given("of the latest batches is noticed by a query alone", async (sink, { sql, open }) => {
    await sink.write(mark(1), inserts([thing(1)]));
    await sql("CREATE TABLE db.backup ENGINE = Log AS SELECT * FROM db.__journal_a");
    await sink.write(mark(2), inserts([thing(2)]));
    await sql("TRUNCATE TABLE db.__journal_a");
    await sql("INSERT INTO db.__journal_a SELECT * FROM db.backup");
    await expect(sink.query(plan())).rejects.toThrow(/back at batch 1 of 2/);
    expect(await (await open([THINGS])).lastBatches()).toEqual([mark(1)]);
  });
});

given("a second writer of the same tables is noticed", async (sink, { open }) => {
  await (await open([THINGS])).write(mark(1), inserts([thing(1)]));
  await expect(sink.write(mark(1), inserts([thing(2)]))).rejects.toThrow(/Another Freshet/);
  expect(await (await open([THINGS])).query(plan())).toEqual([thing(1)]);
});

describe("queries", () => {
  const many = times(30_000, (id) => thing(id, { text: `${id}`.repeat(200) }));

  given("one that is cancelled stops on the server", async (sink, { sql, open }) => {
    await sink.write(mark(1), inserts(many));
    // At this speed it would run for minutes.
    const slow = await open([], {
      url: `${url}?ch_max_execution_speed=100&ch_timeout_before_checking_execution_speed=0&ch_max_block_size=10`,
    });
    const running = "SELECT query_id FROM system.processes WHERE query LIKE 'SELECT * FROM (%db%'";
    const until = async (count) => {
      while ((await sql(running)).length !== count) await setTimeout(50);
    };
    const controller = new AbortController();
    const outcome = slow.query(plan(), controller.signal).catch(String);
    await until(1);
    controller.abort("cancelled");
    expect(await outcome).toBe("cancelled");
    await until(0);
  });

  given("one that needs too much memory is the caller's to narrow", async (sink, { open }) => {
    await sink.write(mark(1), inserts(many));
    const small = await open([], { url: `${url}?ch_max_memory_usage=15000000` });
    await expect(small.query(plan())).rejects.toMatchObject({
      code: "result_too_large",
      message: expect.stringMatching(/more memory/),
    });
  });
});
