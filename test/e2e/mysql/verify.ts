import { expect, test } from "bun:test";
import { extend, id, money, table, time } from "../../../modules/model/mod.ts";
import { freshNamespace, service } from "../support/services.ts";
import { connect, db, eventually, follow, numbers, openDatabase, SALE, salesModel } from "./support.ts";

const open = async (setUp) => openDatabase((await service("mariadb")).url, `${SALE}; ${setUp}`);
const sales = (count) =>
  `INSERT INTO sale SELECT n, 1.25, 'a', '2024-03-05' + INTERVAL (n % 42 = 9) DAY FROM ${numbers(count)}`;

test.concurrent.each(["duckdb", "clickhouse", "elasticsearch"])(
  "on %s it totals each day, and names each way that a row can differ",
  async (sink) => {
    const settings =
      sink === "duckdb"
        ? {}
        : {
            FRESHET_SINK: sink,
            FRESHET_SINK_URL: (await service(sink)).url,
            FRESHET_NAMESPACE: freshNamespace(),
          };
    // More rows than a page, on the first of two days.
    await using database = await open(sales(21_000));
    await using freshet = await follow(database.url, settings);
    expect((await freshet.verify()).ok).toBe(true);
    await database.sql(`SET sql_log_bin = 0; DELETE FROM sale WHERE id = 20002; UPDATE sale SET amount = 1.24, note = NULL WHERE id = 9;
    INSERT INTO sale VALUES (50000, 10, 'a', NULL)`);
    const { ok, tables } = await freshet.verify();
    const totals = (rows, amounts) => ({
      rows: { source: rows[0], warehouse: rows[1] },
      totals: { amount: { source: amounts[0], warehouse: amounts[1] } },
    });
    expect(ok).toBe(false);
    expect(tables).toEqual([
      {
        table: "sale",
        stored_as: "dwd_sale",
        ...totals([21_000, 21_000], ["26258.74", "26250.00"]),
        differing: 3,
        in_flight: 0,
        imported: 0,
        days: [
          { day: "2024-03-05", ...totals([20_499, 20_500], ["25623.75", "25625.00"]), differing: 1 },
          { day: "2024-03-06", ...totals([500, 500], ["624.99", "625.00"]), differing: 1 },
          { day: null, ...totals([1, 0], ["10.00", "0.00"]), differing: 1 },
        ],
        differences: [
          { key: { id: "20002" }, day: "2024-03-05", problem: "extra" },
          {
            key: { id: "9" },
            day: "2024-03-06",
            problem: "changed",
            columns: { amount: { source: 1.24, warehouse: 1.25 }, note: { source: null, warehouse: "a" } },
          },
          { key: { id: "50000" }, day: null, problem: "missing" },
        ],
      },
    ]);
  },
);

test.concurrent("rows that are being written are no cause for alarm, and hide no other", async () => {
  await using database = await open(sales(3000));
  await using freshet = await follow(database.url);
  await freshet.verify();
  await database.sql("SET sql_log_bin = 0; UPDATE sale SET note = 'b' WHERE id = 3000");
  using writer = await connect(database.url);
  let isWriting = true;
  const writing = (async () => {
    for (let id = 4000; isWriting; id++)
      await writer.sql(
        `UPDATE sale SET amount = amount + 1 WHERE id <= 5; UPDATE sale SET id = ${id} WHERE id IN (6, ${id - 1}); DO SLEEP(0.005)`,
      );
  })();
  const { tables } = await eventually(freshet.verify, ({ tables }) => tables[0].in_flight > 0).finally(() => {
    isWriting = false;
  });
  await writing;
  expect(tables[0].differences).toMatchObject([{ key: { id: "3000" } }]);
});

test.concurrent("it ends while a table is swept again and again", async () => {
  await using database =
    await open(`CREATE TABLE buyer (id INT PRIMARY KEY); INSERT INTO buyer SELECT n FROM ${numbers(1000)};
    ALTER TABLE sale ADD FOREIGN KEY (id) REFERENCES buyer (id) ON DELETE CASCADE; ${sales(1000)}`);
  await using freshet = await follow(database.url);
  using writer = await connect(database.url);
  let isWriting = true;
  const writing = (async () => {
    while (isWriting)
      await writer.sql(
        "DELETE FROM buyer WHERE id = 1; INSERT INTO buyer VALUES (1); INSERT INTO sale (id) VALUES (1); DO SLEEP(0.002)",
      );
  })();
  const report = await freshet.verify().finally(() => {
    isWriting = false;
  });
  await writing;
  expect(report.ok).toBe(true);
});

test.concurrent("it minds deleted rows and versions that a table keeps, and says what it could not compare", async () => {
  const columns = { id: id(), price: money(), at: time() };
  const source = (name) => db.table(name, { key: "id", eventTime: "at", columns });
  const grain = "one row per id";
  const tables = [
    table("dwd_kept", { grain, from: source("kept").keepDeleted() }),
    table("dim_versioned", {
      grain,
      from: source("versioned").history().select({ key: "id", cost: "price" }),
    }),
    table("dwd_filtered", {
      grain,
      from: source("filtered")
        .select({ id: "id", cost: "price" })
        .filter(({ cost }) => cost > 0),
    }),
    table("dwd_computed", {
      grain,
      from: source("computed")
        .select({ id: "id", twice: money().from(({ price }) => 2 * price) })
        .filter(({ twice }) => twice > 0),
    }),
    table("dwd_absent", { grain, from: source("absent") }),
  ];
  const each = (statement) => ["kept", "versioned", "filtered", "computed"].map(statement).join(";");
  await using database = await open(
    each(
      (name) =>
        `CREATE TABLE ${name} (id INT, price DECIMAL(5, 2), at DATETIME); INSERT INTO ${name} VALUES (1, 1, NOW()), (2, 2, NOW())`,
    ),
  );
  await using freshet = await follow(database.url, {}, salesModel(tables));
  await freshet.verify();
  await database.sql(
    `DO SLEEP(1); INSERT INTO filtered VALUES (5, 0, NOW()); ${each((name) => `DELETE FROM ${name} WHERE id = 1; UPDATE ${name} SET price = 3 WHERE id = 2`)}`,
  );
  const standing = { rows: { source: 1, warehouse: 1 }, totals: { price: { warehouse: "3.00" } } };
  expect(await freshet.verify()).toMatchObject({
    ok: true,
    tables: [
      { table: "sale" },
      { table: "kept", ...standing },
      { table: "versioned", ...standing },
      { table: "filtered", ...standing },
    ],
    not_compared: [{ table: "computed" }, { table: "absent" }],
  });
  expect([(await freshet.stored(tables[0])).length, (await freshet.stored(tables[1])).length]).toEqual([
    2, 4,
  ]);

  await database.sql("INSERT INTO kept VALUES (3, 1, NULL), (4, 1, '2024-03-05'), (4, 1, '2024-03-05')");
  await database.sql("SET sql_log_bin = 0; UPDATE filtered SET price = 3 - price");
  const report = await freshet.verify();
  expect(report.tables[3].differences).toMatchObject([
    { key: { id: "2" }, problem: "extra" },
    { key: { id: "5" }, problem: "missing" },
  ]);
  expect(report.tables[1].differences).toMatchObject([
    { key: { id: "3" }, problem: "unreadable", reason: expect.stringContaining("at must be a real time") },
    { key: { id: "4" }, problem: "repeated" },
  ]);
  const unknown = await freshet.post("/v1/mysql/verify?table=kep");
  expect([unknown.status, (await unknown.json()).error.message]).toEqual([
    404,
    expect.stringContaining("kept"),
  ]);
});

test.concurrent("a routed table is compared too, having lost what was truncated and gained what was ignored", async () => {
  const visits = (name) =>
    `CREATE TABLE ${name} (id INT PRIMARY KEY, fee DECIMAL(5, 2)); INSERT INTO ${name} VALUES (1, 1.5), (2, 2.5)`;
  await using database = await open(
    `INSERT INTO sale (id) VALUES (1); ${visits("visit")}; ${visits("noise")}`,
  );
  await using freshet = await follow(database.url);
  const route = async (name, body) =>
    expect(
      (await freshet.request(`/v1/routes/${name}?wait=true`, { method: "PUT", body: JSON.stringify(body) }))
        .status,
    ).toBe(200);
  await eventually(freshet.status, ({ phase }) => phase === "following");
  await route("noise", { kind: "ignore" });
  await freshet.verify();
  await database.sql(
    "TRUNCATE visit; INSERT INTO visit VALUES (3, 3.5); UPDATE noise SET fee = 9.5; DELETE FROM noise WHERE id = 1",
  );
  await freshet.verify();
  expect(await freshet.logged("noise")).toHaveLength(2);

  for (const name of ["visit", "noise"]) await route(name, { kind: "dimension", key: "id" });
  const { ok, tables } = await freshet.verify();
  expect([ok, ...tables.map(({ table, totals }) => `${table} ${totals.fee?.warehouse}`).sort()]).toEqual([
    true,
    "noise 9.50",
    "sale undefined",
    "visit 3.50",
  ]);
});

test.concurrent("rows that have expired are not missed", async () => {
  await using database = await open(
    "INSERT INTO sale VALUES (1, 1, 'a', '2020-01-01'), (2, 1, 'a', NOW()), (3, 1, 'a', NULL)",
  );
  await using freshet = await follow(
    database.url,
    {},
    extend(salesModel(), { retentionDays: { dwd_sale: 7 } }),
  );
  expect(await freshet.verify()).toMatchObject({ ok: true, tables: [{ rows: { source: 2, warehouse: 2 } }] });
});
