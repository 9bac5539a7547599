import { describe, expect, test } from "bun:test";
import { date, decimal, id, integer, table, text, time } from "../../../modules/model/mod.ts";
import { mysqlFlavors, service } from "../support/services.ts";
import { db, eventually, follow, numbers, openDatabase, SALE, salesModel } from "./support.ts";

/** A column's type, a value in SQL, and that value in the log. */
const VALUES = [
  [
    "DECIMAL(65, 30)",
    "-12345678901234567890123456789012345.000000000000000000000000000001",
    "-12345678901234567890123456789012345.000000000000000000000000000001",
  ],
  ["DECIMAL(10, 2) ZEROFILL", "7.9", "7.90"],
  ["BIGINT", "1334882373261914115", "1334882373261914115"],
  ["BIGINT", "-9223372036854775808", "-9223372036854775808"],
  ["BIGINT", "9007199254740991", 9007199254740991],
  ["BIGINT UNSIGNED", "18446744073709551615", "18446744073709551615"],
  ["INT UNSIGNED", "4294967295", 4294967295],
  ["INT(6) ZEROFILL", "42", 42],
  ["MEDIUMINT", "-8388608", -8388608],
  ["TINYINT UNSIGNED", "200", 200],
  ["BOOL", "TRUE", 1],
  ["FLOAT", "3.14", 3.14],
  ["FLOAT", "16777215", 16777215],
  ["DOUBLE", "0.30000000000000004", 0.30000000000000004],
  ["DOUBLE", "-1.2345678901234567e-300", -1.2345678901234568e-300],
  ["BIT(1)", "1", 1],
  ["BIT(64)", "18446744073709551615", "18446744073709551615"],
  ["DATETIME", "'2024-03-10 02:30:00'", "2024-03-10 02:30:00"],
  ["DATETIME(6)", "'2024-03-05 23:59:59.000001'", "2024-03-05 23:59:59.000001"],
  ["DATETIME", "'0000-00-00 00:00:00'", "0000-00-00 00:00:00"],
  ["TIMESTAMP(3) NULL", "'2024-03-05 23:00:00.25'", "2024-03-06 04:00:00.250Z"],
  ["TIMESTAMP NULL", "'0000-00-00 00:00:00'", "0000-00-00 00:00:00"],
  ["DATE", "'1985-00-00'", "1985-00-00"],
  ["TIME", "'838:59:59'", "838:59:59"],
  ["TIME", "'-01:00:00'", "-01:00:00"],
  ["TIME", "'-00:07:00'", "-00:07:00"],
  ["TIME(2)", "'-00:00:01.5'", "-00:00:01.50"],
  ["YEAR", "0", 0],
  ["YEAR", "2024", 2024],
  ["ENUM('a,b', 'it''s', '北京')", "'it''s'", "it's"],
  ["ENUM('a', 'b')", "'neither'", ""],
  ["SET('x', 'y', 'z')", "'z,x'", "x,z"],
  ["CHAR(100)", "'padded  '", "padded"],
  ["VARCHAR(300)", String.raw`'a "b"\n\\ 😀 ?'`, 'a "b"\n\\ 😀 ?'],
  ["VARCHAR(20) COLLATE utf8mb4_bin", "'Exact'", "Exact"],
  ["VARCHAR(20) CHARACTER SET gbk", "'小米手机'", "小米手机"],
  ["TEXT CHARACTER SET latin1", "_latin1 X'80E981'", "€é\u0081"],
  ["CHAR(5) CHARACTER SET utf16", "'ж😀'", "ж😀"],
  ["BINARY(4)", "X'FF00'", "/wAAAA=="],
  ["VARBINARY(9)", "X'00FE'", "AP4="],
  ["BLOB", "X'C328'", "wyg="],
  ["LONGBLOB", "REPEAT('x', 100000)", null],
  [
    "JSON",
    `'{"a":[1334882373261914115,0.5,null],"bb":"é"}'`,
    '{"a":[1334882373261914115,0.5,null],"bb":"é"}',
  ],
  ["POINT", "POINT(1.5, 2)", { x: 1.5, y: 2 }],
  ["VARCHAR(5)", "NULL", null],
];

describe.each(mysqlFlavors())("%s", (flavor) => {
  test.concurrent("each type has the same value from the snapshot and the binlog, however the table was learnt", async () => {
    const definitions = VALUES.map(([type], at) => `c${at} ${type}`).join();
    const create = (name) =>
      `CREATE TABLE ${name} (id INT PRIMARY KEY, ${definitions}, twice INT AS (id * 2) VIRTUAL)`;
    const insert = (name, id) => `SET sql_mode = '', time_zone = '-05:00';
      INSERT INTO ${name} VALUES (${id}, ${VALUES.map(([, literal]) => literal)}, DEFAULT)`;
    await using database = await openDatabase(
      (await service(flavor)).url,
      `${SALE}; ${create("early")}; ${insert("early", 1)}`,
    );
    await using freshet = await follow(database.url);
    await eventually(freshet.status, ({ phase }) => phase === "following");
    await database.sql(`${insert("early", 2)}; ${create("late")}; ${insert("late", 3)}`);
    await freshet.sales();

    const row = (id) => ({
      id,
      ...Object.fromEntries(VALUES.map(([, , value], at) => [`c${at}`, value])),
      twice: id * 2,
    });
    expect([...(await freshet.logged("early")), ...(await freshet.logged("late"))]).toEqual([
      { type: "snapshot", row: row(1) },
      { type: "insert", row: row(2) },
      { type: "insert", row: row(3) },
    ]);
    expect((await freshet.status()).warnings).toEqual([]);
  });

  test.concurrent("tables are read whole by any kind of key or by none, and swept by the model's", async () => {
    const KEYS = {
      composite: [
        "a BIGINT UNSIGNED, b VARCHAR(30) CHARACTER SET gbk, PRIMARY KEY (a, b)",
        "18446744073709551000 + n DIV 7, CONCAT('米\\\\''', n)",
        { a: id(), b: text() },
      ],
      timed: [
        "a DATETIME, b DECIMAL(9, 3), UNIQUE (a, b)",
        "'2024-03-05' + INTERVAL n DIV 3 SECOND, n / 8",
        { a: time(), b: decimal(3) },
      ],
      dated: [
        "a DATE NOT NULL, b BINARY(4) NOT NULL, UNIQUE (b, a)",
        "'2024-03-05' + INTERVAL n DAY, UNHEX(HEX(n % 50))",
        { a: date(), b: text() },
      ],
      chosen: ["a ENUM('z', 'a'), b INT, PRIMARY KEY (a, b)", "1 + n % 2, n", { a: text(), b: integer() }],
      "no key?`": ["a INT, b TEXT", "n, REPEAT('x', 1000)", { a: id() }],
    };
    const quoted = (name) => `\`${name.replace("`", "``")}\``;
    const setUp = Object.entries(KEYS).map(
      ([name, [columns, values]]) =>
        `CREATE TABLE ${quoted(name)} (${columns}); INSERT INTO ${quoted(name)} SELECT ${values} FROM ${numbers(2500)}`,
    );
    const tables = Object.entries(KEYS).map(([name, [, , columns]], at) =>
      table(`dwd_keyed_${at}`, {
        grain: "one row per key",
        from: db.table(name, { key: Object.keys(columns), columns }),
      }),
    );
    await using database = await openDatabase((await service(flavor)).url, setUp.join(";"));
    await using freshet = await follow(database.url, {}, salesModel(tables));
    const counts = async () =>
      (await freshet.verify()).tables.map(({ rows, differing }) => [rows.warehouse, differing]);
    expect(await counts()).toEqual(tables.map(() => [2500, 0]));
    for (const name of Object.keys(KEYS)) expect(await freshet.logged(name)).toHaveLength(2500);

    const remove = (rows) =>
      Object.keys(KEYS)
        .map((name) => `DELETE FROM ${quoted(name)} LIMIT ${rows}`)
        .join(";");
    await database.sql(`${remove(5)}; SET sql_log_bin = 0; ${remove(10)}`);
    expect(await counts()).toEqual(tables.map(() => [2495, 10]));
    await freshet.post("/v1/mysql/snapshot");
    expect(await counts()).toEqual(tables.map(() => [2485, 0]));
  });

  test.concurrent("a TIMESTAMP is an instant and a DATETIME a wall clock, and secrets reach no log", async () => {
    const columns = { id: id(), wall: time(), instant: time() };
    const times = table("dwd_time", {
      grain: "one row per id",
      time: "instant",
      from: db.table("times", { key: "id", columns }),
    });
    const insert = (
      id,
    ) => `SET time_zone = '-05:00'; INSERT INTO times VALUES (${id}, '2024-03-05 12:00', '2024-03-05 12:00');
      INSERT INTO sale (id, card) VALUES (${id}, 'secret'); INSERT INTO _sale_gho SELECT * FROM sale WHERE id = ${id}`;
    await using database = await openDatabase(
      (await service(flavor)).url,
      `${SALE}; ALTER TABLE sale ADD card TEXT; CREATE TABLE _sale_gho LIKE sale;
       CREATE TABLE times (id INT PRIMARY KEY, wall DATETIME, instant TIMESTAMP NULL); ${insert(1)}`,
    );
    await using freshet = await follow(database.url, {}, salesModel([times]));
    await database.sql(insert(2));
    expect(await freshet.sales()).toHaveLength(2);
    const stored = {
      wall: Date.parse("2024-03-05T12:00+08:00"),
      instant: Date.parse("2024-03-05T12:00-05:00"),
    };
    expect(await freshet.stored(times)).toMatchObject([stored, stored]);
    expect(JSON.stringify(await freshet.logged("sale"))).not.toContain("secret");
    expect(await freshet.logged("_sale_gho")).toEqual([]);
  });
});
