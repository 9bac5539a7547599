import { describe, expect, test } from "bun:test";
import { id, table } from "../../../modules/model/mod.ts";
import { openWarehouse, scratchFolder } from "../../support/warehouse.ts";
import { mysqlFlavors, service } from "../support/services.ts";
import { connect, db, eventually, follow, numbers, openDatabase, SALE, salesModel } from "./support.ts";

const sell = (id, note = "a") =>
  `INSERT INTO sale (id, amount, note, sold) VALUES (${id}, ${id}, '${note}', '2024-03-05')`;
const snapshotsOf = async (freshet) =>
  (await freshet.logged("sale")).filter(({ type }) => type === "snapshot");

const open = async (flavor, setUp) => openDatabase((await service(flavor)).url, `${SALE}; ${setUp}`);

describe.each(mysqlFlavors())("%s", (flavor) => {
  test.concurrent("rows keep their columns through ALTERs made while Freshet was down, with no new snapshot", async () => {
    using folder = scratchFolder();
    const settings = { FRESHET_DATA_DIR: folder.path };
    await using database = await open(flavor, sell(1));
    {
      await using freshet = await follow(database.url, settings);
      await freshet.sales();
    }
    const alterations = [
      "ADD COLUMN gift VARCHAR(50) DEFAULT 'after' AFTER id",
      "MODIFY gift VARCHAR(50) DEFAULT 'after' AFTER sold, MODIFY `note` VARCHAR(60) COMMENT 'not first' AFTER id",
      "ADD (x INT UNSIGNED, y ENUM('a)', 'b')), ADD INDEX (sold), ADD `first` TEXT CHARACTER SET latin1 FIRST",
      "CHANGE gift wrapping VARCHAR(50) FIRST, DROP x, /* ADD z INT, */ ALGORITHM = COPY",
      "RENAME COLUMN y TO kind, DROP COLUMN `first`, DEFAULT CHARSET = gbk, ADD label VARCHAR(9)",
      flavor === "mysql"
        ? "ADD INDEX ((id + 1)), ADD hidden INT INVISIBLE"
        : "ADD UNIQUE (wrapping, amount, id) USING HASH, ADD IF NOT EXISTS kind INT",
    ];
    for (const [at, clauses] of alterations.entries())
      await database.sql(
        `ALTER TABLE sale ${clauses}; ${sell(at + 2)}; UPDATE sale SET amount = amount + 1 WHERE id = 1`,
      );

    await using freshet = await follow(database.url, settings);
    expect(await freshet.sales()).toEqual([
      "1 700 a",
      "2 200 a",
      "3 300 a",
      "4 400 a",
      "5 500 a",
      "6 600 a",
      "7 700 a",
    ]);
    const inserted = (await freshet.logged("sale"))
      .filter(({ type }) => type === "insert")
      .map(({ row }) => row);
    expect(inserted.slice(0, 2)).toMatchObject([
      { gift: "after", note: "a" },
      { gift: "after", note: "a" },
    ]);
    expect(await snapshotsOf(freshet)).toHaveLength(1);
    expect((await freshet.status()).warnings).toEqual([]);
  });

  test.concurrent("an ALTER that changes what the model reads, or that is in no binlog, copies the table again", async () => {
    await using database = await open(
      flavor,
      `ALTER TABLE sale CHANGE note other VARCHAR(50); INSERT INTO sale VALUES (1, 1.55, 'b', NOW())`,
    );
    await using freshet = await follow(database.url);
    expect(await freshet.sales()).toEqual(["1 155 null"]);
    await database.sql("ALTER TABLE sale ADD note VARCHAR(50) DEFAULT 'a', MODIFY amount DECIMAL(10, 1)");
    expect(await freshet.sales()).toEqual(["1 160 a"]);
    await database.sql("ALTER TABLE sale CHANGE note other VARCHAR(50), CHANGE other note VARCHAR(50)");
    expect(await freshet.sales()).toEqual(["1 160 b"]);

    await database.sql(
      `SET sql_log_bin = 0; ALTER TABLE sale ADD unlogged INT FIRST; SET sql_log_bin = 1; ${sell(2)}; DELETE FROM sale WHERE id = 1`,
    );
    expect(await freshet.sales()).toEqual(["2 200 a"]);
    expect((await freshet.status()).warnings).toEqual([
      expect.stringContaining("sale could not be matched with its columns"),
    ]);
  });

  test.concurrent("TRUNCATE, a swap by RENAME, and DROP take their rows with them", async () => {
    await using database = await open(flavor, `${sell(1)}; ${sell(2)}`);
    await using freshet = await follow(database.url);
    await freshet.sales();
    await database.sql(`TRUNCATE sale; ${sell(2, "again")}; ${sell(3)}`);
    expect(await freshet.sales()).toEqual(["2 200 again", "3 300 a"]);
    await database.sql(`CREATE TABLE _sale_new LIKE sale; ALTER TABLE _sale_new ADD extra INT FIRST;
      INSERT INTO _sale_new SELECT 0, id, amount * 2, note, sold FROM sale WHERE id = 3;
      RENAME TABLE sale TO _sale_old, _sale_new TO sale; DROP TABLE _sale_old; ${sell(4)}`);
    expect(await freshet.sales()).toEqual(["3 600 a", "4 400 a"]);
    await database.sql(`DROP TABLE sale; CREATE TABLE sale AS SELECT 5 AS id, 'made' AS note`);
    expect(await freshet.sales()).toEqual(["5 null made"]);
    const deletes = (await freshet.logged("sale")).filter(({ type }) => type === "delete");
    expect(deletes.map(({ row }) => row.id)).toEqual(["1", "2", "3", "4"]);
    expect((await freshet.status()).warnings).toEqual([]);
    await database.sql(`DROP DATABASE ${database.name}`);
    expect(await freshet.verify()).toMatchObject({ ok: false, not_compared: [{ table: "sale" }] });
    expect(await freshet.stored(salesModel().tables[0])).toEqual([]);
  });

  test.concurrent("what the binlog leaves out is fetched: statements, partial rows and cascades", async () => {
    const lines = table("dwd_line", {
      grain: "one row per line",
      from: db.table("line", { key: "id", columns: { id: id(), sale: id() } }),
    });
    await using database = await open(
      flavor,
      `${sell(1)}; ${sell(2)};
      CREATE TABLE line (id INT PRIMARY KEY, sale INT, FOREIGN KEY (sale) REFERENCES sale (id) ON DELETE CASCADE ON UPDATE CASCADE);
      INSERT INTO line VALUES (10, 1), (20, 2)`,
    );
    await using freshet = await follow(database.url, {}, salesModel([lines]));
    await freshet.sales();
    await database.sql("SET binlog_format = 'STATEMENT'; UPDATE sale SET note = 'stated'");
    expect(await freshet.sales()).toEqual(["1 100 stated", "2 200 stated"]);
    await database.sql("SET binlog_row_image = 'MINIMAL'; UPDATE sale SET amount = 9 WHERE id = 1");
    expect(await freshet.sales()).toEqual(["1 900 stated", "2 200 stated"]);
    expect((await freshet.status()).warnings).toEqual([
      expect.stringContaining("binlog_format = 'ROW'"),
      expect.stringContaining("binlog_row_image = 'FULL'"),
    ]);
    await database.sql("DELETE FROM sale WHERE id = 1; UPDATE sale SET id = 3");
    await freshet.sales();
    expect(await freshet.stored(lines)).toMatchObject([{ id: "20", sale: "3" }]);
  });
});

test.concurrent("imported rows outlive every sweep, and those of the database do not", async () => {
  using folder = scratchFolder();
  const settings = { FRESHET_DATA_DIR: folder.path };
  await using database = await open("mariadb", sell(1));
  {
    await using before = await openWarehouse(settings, salesModel());
    const data = (id) => ({ id, amount: 9, note: "old", sold: "2020-01-01 00:00:00" });
    const change = { database: database.name, table: "sale", type: "insert", ts: 1.6e9, data: data(8) };
    await before.post(
      "/v1/ingest/db/sale?wait=true",
      [1, 9].map((id) => JSON.stringify(data(id))).join("\n"),
    );
    await before.post("/v1/ingest/db?wait=true", JSON.stringify(change));
    expect(await before.get("/v1/status")).toMatchObject({ received: { "db/sale": 3 }, dead_letters: 0 });
    // An import is dated now, and a snapshot of the same second would tie with it.
    await Bun.sleep(1000);
  }
  await using freshet = await follow(database.url, settings);
  expect(await freshet.sales()).toEqual(["1 100 a", "9 900 old"]);
  await database.sql("TRUNCATE sale");
  expect(await freshet.sales()).toEqual(["9 900 old"]);
  expect((await freshet.verify()).tables).toMatchObject([{ imported: 1, rows: { warehouse: 0 } }]);
});

test.concurrent("an answer says that its table is being copied, or that the binlog is behind", async () => {
  await using database = await open("mariadb", sell(1));
  using locker = await connect(database.url);
  await locker.sql("LOCK TABLES sale WRITE");
  await using freshet = await follow(database.url);
  const warned = (text) =>
    eventually(
      freshet.meta,
      ({ warnings, lag_seconds }) => `${warnings}`.includes(text) && lag_seconds > 0.2,
    );
  const fresh = () => eventually(freshet.meta, ({ warnings }) => warnings.length === 0);
  await warned("sale is still being read from MySQL");
  await locker.sql("UNLOCK TABLES");
  await fresh();

  const { intake } = freshet.freshet.warehouse;
  const take = intake.takeRecords.bind(intake);
  const stall = Promise.withResolvers();
  intake.takeRecords = (...given) => stall.promise.then(() => take(...given));
  await database.sql(sell(2));
  const behind = await warned("binlog has not been read to its end").finally(stall.resolve);
  expect(behind.lag_seconds).toBeGreaterThanOrEqual(3);
  await fresh();
});

// An XA transaction that is pending as another test's snapshot begins would have it copied twice.
test.each(mysqlFlavors())(
  "on %s only what commits is taken, however large, and an XA transaction may span a restart",
  async (flavor) => {
    using folder = scratchFolder();
    const settings = { FRESHET_DATA_DIR: folder.path };
    await using database = await open(flavor, `CREATE TABLE plain (id INT) ENGINE = MyISAM; ${sell(1)}`);
    using pending = await connect(database.url);
    const xid = (name) => `'${database.name}${name}'`;
    const prepare = (name, statement) =>
      `XA START ${xid(name)}; ${statement}; XA END ${xid(name)}; XA PREPARE ${xid(name)}`;
    {
      await using freshet = await follow(database.url, settings);
      await freshet.sales();
      await database.sql(`BEGIN; ${sell(2)}; ROLLBACK;
        BEGIN; ${sell(3)}; SAVEPOINT s; ${sell(4)}; INSERT INTO plain VALUES (1); ROLLBACK TO s; ${sell(5)}; COMMIT;
        ${prepare("a", sell(6))}; XA ROLLBACK ${xid("a")}`);
      await pending.sql(prepare("b", "UPDATE sale SET note = 'prepared' WHERE id = 1"));
      await freshet.post("/v1/mysql/snapshot?table=sale");
      await database.sql(`${prepare("c", sell(7))}; XA COMMIT ${xid("c")}`);
      expect(await freshet.sales()).toEqual(["1 100 a", "3 300 a", "5 500 a", "7 700 a"]);
    }
    await pending.sql(`XA COMMIT ${xid("b")}`);
    await using freshet = await follow(database.url, settings);
    expect(await freshet.sales()).toEqual(["1 100 prepared", "3 300 a", "5 500 a", "7 700 a"]);

    await database.sql(`BEGIN; INSERT INTO sale SELECT n + 10, 1, 'many', NOW() FROM ${numbers(10_000)};
      UPDATE sale SET id = id + 1 WHERE id > 10 ORDER BY id DESC; COMMIT`);
    expect((await freshet.sales()).slice(4)).toEqual(
      Array.from({ length: 10_000 }, (_, at) => `${at + 12} 100 many`),
    );
    expect((await freshet.status()).warnings).toEqual([]);
  },
);
