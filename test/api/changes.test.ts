import { describe, expect, test } from "bun:test";
import {
  bootstrap,
  canal,
  DAY,
  debezium,
  insert,
  line,
  maxwell,
  NOON,
  order,
  remove,
  SECOND,
  update,
} from "../support/records.ts";
import { openWarehouse } from "../support/warehouse.ts";

const NOON_AS_UTC = Date.parse("2024-03-05T12:00:00Z");
const NOON_SHOWN = "2024-03-05T12:00:00+08:00";
const statuses = (shop) => shop.rows("orders", [], ["order_id", "order_status"]);
const withStatus = (id, order_status) => order(id, { order_status });

describe("values", () => {
  test("each tool's spelling of a decimal and a time gives the same order", async () => {
    await using shop = await openWarehouse();
    const created = (id, total_amount, create_time) =>
      debezium("order_info", "c", null, order(id, { total_amount, create_time }));
    await shop.send("cdc", [
      insert("order_info", order(1, { total_amount: 7.9 })),
      canal("order_info", "INSERT", [order(2, { total_amount: "7.90", create_time: `${NOON}.000000` })]),
      created(3, "AxY=", NOON_AS_UTC),
      created(4, "7.90", NOON_AS_UTC * 1000),
      created(5, Math.fround(7.9), "2024-03-05T12:00:00Z"),
      {
        database: "shop",
        tableName: "order_info",
        type: "insert",
        before: {},
        after: order(6, { total_amount: 7.9, create_time: NOON_AS_UTC }),
      },
      insert("order_info", { id: 7, final_total_amount: 7.9, create_time: NOON }),
    ]);
    expect(await shop.rows("orders", ["count", "amount"], ["time"])).toEqual([[NOON_SHOWN, 7, 55.3]]);
  });

  test("a Debezium schema outranks the model's scale and kind of time", async () => {
    await using shop = await openWarehouse();
    const fields = [
      { field: "total_amount", name: "org.apache.kafka.connect.data.Decimal", parameters: { scale: "1" } },
      { field: "create_time", name: "io.debezium.time.ZonedTimestamp" },
    ];
    const after = order(1, { total_amount: "/Oo=", create_time: "2024-03-05T04:00:00Z" });
    await shop.send("cdc", [
      { schema: { fields: [{ field: "after", fields }] }, payload: debezium("order_info", "c", null, after) },
    ]);
    expect(await shop.rows("orders", ["amount"], ["time"])).toEqual([[NOON_SHOWN, -79]]);
  });

  test("with no schema, a price of scale 0 and a birthday in days follow the model", async () => {
    await using shop = await openWarehouse();
    await shop.send("cdc", [
      debezium("sku_info", "r", null, { id: 1, price: "F28=" }),
      debezium("sku_info", "r", null, { id: 2, price: "5999" }),
      debezium("user_info", "r", null, { id: 1, birthday: Date.UTC(2004, 2, 6) / 86_400_000 }),
      insert("order_info", order(1)),
      insert("order_detail", line(1, 1)),
    ]);
    expect(await shop.rows("skus", ["count"], ["price"])).toEqual([[5999, 2]]);
    expect(await shop.rows("order_lines", [], ["age", "age_band"])).toEqual([[19, "<20"]]);
  });

  test("neighbouring 19-digit ids stay apart, also in a record that loses a secret", async () => {
    await using shop = await openWarehouse();
    const review = (type, id) =>
      JSON.stringify(maxwell("comment_info", type, { id: "ID", nick_name: "Mo", create_time: NOON })).replace(
        '"ID"',
        id,
      );
    await shop.send(
      "cdc",
      ["1", "2", "3"].map((last) => review("insert", `177000000000000000${last}`)),
    );
    await shop.send("cdc", [review("delete", "1770000000000000002")]);
    expect(await shop.rows("comments", [], ["comment_id"])).toEqual([
      ["1770000000000000001"],
      ["1770000000000000003"],
    ]);
  });

  test("a zero date is null, and a dead letter only as the event time", async () => {
    await using shop = await openWarehouse();
    const zero = "0000-00-00 00:00:00";
    const receipt = await shop.send("cdc", [
      insert("order_info", order(1, { operate_time: zero, order_status: "1003" })),
      insert("order_info", order(2, { create_time: zero })),
      debezium("order_info", "c", null, order(3, { create_time: 0 })),
    ]);
    expect(receipt.errors.map(({ reason }) => reason)).toEqual([
      "Cannot read order_info 2: create_time must be a real time, but is missing or a zero date (line 2)",
      "Cannot read order_info 3: create_time must be a real time, but is missing or a zero date (line 3)",
    ]);
    expect(await shop.rows("orders", [], ["order_id", "cancelled_time"])).toEqual([["1", null]]);
  });

  test("a change that mends or deletes a bad value is not held back by it", async () => {
    await using shop = await openWarehouse();
    await shop.send("cdc", [
      insert("order_info", order(2)),
      update("order_info", order(1), { total_amount: "12,5" }),
      remove("order_info", order(2, { total_amount: "12,5" }), { ts: SECOND + 1 }),
    ]);
    expect(await statuses(shop)).toEqual([["1", "1001"]]);
  });
});

describe("the stream", () => {
  test("tombstones, DDL, heartbeats and markers are accepted and counted", async () => {
    await using shop = await openWarehouse();
    const receipt = await shop.send("cdc", [
      "null",
      { schema: null, payload: null },
      {
        database: "shop",
        table: "t",
        type: "table-alter",
        ts: SECOND * 1000,
        sql: "ALTER TABLE t ADD x INT",
      },
      { data: null, database: "shop", es: 1, isDdl: false, type: "QUERY", sql: "create database shop" },
      { databaseName: "shop", ddl: "DROP TABLE t", tableChanges: [], source: {} },
      { ts_ms: 1 },
      { status: "BEGIN", id: "1" },
      bootstrap("order_info", "start", SECOND),
      insert("z_log", { id: 1 }),
    ]);
    expect(receipt).toEqual({ accepted: 9, rejected: 0, errors: [] });
    expect(await shop.get("/v1/status")).toMatchObject({
      skipped: { tombstone: 2, ddl: 3, heartbeat: 1, marker: 2 },
      unknown_tables: { "shop.z_log": 1 },
      dead_letters: 0,
    });
  });

  test("a TRUNCATE of a table that is read is named in the reply and the dead letters", async () => {
    await using shop = await openWarehouse();
    const fromCanal = (table) => ({ ...canal(table, "TRUNCATE", []), isDdl: true, data: null });
    const receipt = await shop.send("cdc", [
      insert("order_info", order(1)),
      fromCanal("order_info"),
      debezium("order_detail", "t", null, null),
      fromCanal("z_log"),
      debezium("order_info", "t", null, null, { db: "other" }),
    ]);
    expect(receipt.errors).toEqual([
      { line: 2, reason: expect.stringContaining("TRUNCATE of order_info") },
      { line: 3, reason: expect.stringContaining("TRUNCATE of order_detail") },
    ]);
    expect(await shop.get("/v1/status")).toMatchObject({ skipped: { truncate: 2, ddl: 2 }, dead_letters: 2 });
  });

  test("a second database with the same tables is counted, not mixed in", async () => {
    const records = [
      insert("order_info", order(1)),
      insert("order_info", { id: 2, other: "schema" }, { database: "staging" }),
    ];
    await using shop = await openWarehouse();
    expect((await shop.send("cdc", records)).rejected).toBe(0);
    expect(await statuses(shop)).toEqual([["1", "1001"]]);
    expect(await shop.get("/v1/status")).toMatchObject({
      databases: ["shop"],
      other_databases: { staging: 1 },
    });

    await using chosen = await openWarehouse({ FRESHET_DATABASES: "live" });
    await chosen.send("cdc", [...records, insert("order_info", order(3), { database: "live" })]);
    expect(await statuses(chosen)).toEqual([["3", "1001"]]);
  });

  test("one bad row of a Canal message does not hold back the others", async () => {
    await using shop = await openWarehouse();
    const receipt = await shop.send("cdc", [
      canal("order_info", "INSERT", [order(1), order(2, { total_amount: "x" }), order(3)]),
    ]);
    expect(receipt.errors[0].reason).toStartWith("Cannot read order_info 2: total_amount must be a decimal");
    expect((await statuses(shop)).map(([id]) => id)).toEqual(["1", "3"]);
  });
});

describe("which change wins", () => {
  test("a row that goes A, B, A, B within a second ends at B, and a resend changes nothing", async () => {
    await using shop = await openWarehouse();
    const step = (from, to) =>
      canal("order_info", "UPDATE", [withStatus(1, to)], [{ order_status: from }], SECOND + 1);
    const flips = [step("1005", "1006"), step("1006", "1005"), step("1005", "1006")];
    await shop.send("cdc", [canal("order_info", "INSERT", [withStatus(1, "1005")])]);
    for (let round = 0; round < 2; round++) {
      await shop.send("cdc", flips);
      expect(await statuses(shop)).toEqual([["1", "1006"]]);
    }
  });

  test("a row deleted and inserted again within a second exists, and one inserted and deleted does not", async () => {
    await using shop = await openWarehouse();
    const at = (type, id, second) => canal("order_info", type, [order(id)], null, SECOND + second);
    await shop.send("cdc", [at("INSERT", 1, 1), at("DELETE", 1, 1), at("DELETE", 2, 1), at("INSERT", 2, 1)]);
    await shop.send("cdc", [at("INSERT", 1, 0)]);
    expect(await statuses(shop)).toEqual([["1", "1001"]]);
  });

  test("a later binlog position wins over a later second", async () => {
    await using shop = await openWarehouse();
    const row = (status) => order(1, { order_status: status, create_time: NOON_AS_UTC });
    await shop.send("cdc", [
      debezium("order_info", "u", row("1002"), row("1004"), {
        file: "bin.000010",
        pos: 4,
        ts_ms: SECOND * 1000 - 5000,
      }),
      debezium("order_info", "u", row("1001"), row("1002"), { file: "bin.000009", pos: 900 }),
      debezium("order_info", "r", null, row("1001"), {
        file: "bin.000009",
        pos: 900,
        ts_ms: SECOND * 1000 + 9000,
      }),
    ]);
    expect(await statuses(shop)).toEqual([["1", "1004"]]);
  });

  test("a bootstrap row is as old as its bootstrap's start, even if that marker comes last", async () => {
    await using shop = await openWarehouse();
    await shop.send("cdc", [
      update("order_info", withStatus(1, "1002"), { order_status: "1001" }, { ts: SECOND + 2 }),
    ]);
    await shop.send("cdc", [bootstrap("order_info", "insert", SECOND + 5, order(1))]);
    await shop.send("cdc", [bootstrap("order_info", "start", SECOND)]);
    expect(await statuses(shop)).toEqual([["1", "1002"]]);

    await shop.send("cdc", [
      bootstrap("order_info", "start", SECOND + 60),
      bootstrap("order_info", "insert", SECOND + 61, withStatus(1, "1004")),
    ]);
    expect(await statuses(shop)).toEqual([["1", "1004"]]);
  });

  test("an absent column keeps its value, unless old shows that it changed", async () => {
    await using shop = await openWarehouse();
    await shop.send(
      "cdc",
      [
        update("order_info", { id: 1, order_status: "1002" }, { order_status: "1001" }, { ts: SECOND + 1 }),
        update("order_info", { id: 1 }, { user_id: 1 }, { ts: SECOND + 2 }),
        update("order_info", { id: 2 }, { id: 1 }, { ts: SECOND + 3 }),
      ].toSpliced(2, 0, insert("order_info", order(1))),
    );
    expect(await shop.rows("orders", ["amount"], ["order_id", "order_status", "user_id"])).toEqual([
      ["2", "1002", null, 10],
    ]);
  });

  test("a row that changes key, order or day leaves its old place", async () => {
    await using shop = await openWarehouse();
    const later = { ts: SECOND + 1 };
    await shop.send("cdc", [
      ...[1, 2].map((id) => insert("order_info", order(id))),
      ...[1, 2].map((id) => insert("order_detail", line(id, 1))),
    ]);
    await shop.send("cdc", [
      update("order_detail", line(9, 1), { id: 1 }, later),
      update("order_detail", line(2, 2), { order_id: 1 }, later),
      update("order_info", order(2, { create_time: "2024-03-06 00:00:00" }), { create_time: NOON }, later),
    ]);
    expect(await shop.rows("order_lines", ["count"], ["line_id", "order_id", "time.day"])).toEqual([
      ["2", "2", "2024-03-06T00:00:00+08:00", 1],
      ["9", "1", `${DAY}T00:00:00+08:00`, 1],
    ]);
  });

  test("a row with hundreds of changes ends at its last, whichever end they are sent from", async () => {
    await using shop = await openWarehouse();
    const steps = (id) => [
      insert("order_info", order(id, { total_amount: 0 })),
      ...Array.from({ length: 300 }, (_, at) =>
        update("order_info", { id, total_amount: at + 1 }, { total_amount: at }, { ts: SECOND + at + 1 }),
      ),
    ];
    const records = [...steps(1), ...steps(2).reverse()];
    for (let at = 0; at < records.length; at += 50) await shop.send("cdc", records.slice(at, at + 50));
    expect(await shop.rows("orders", ["count", "amount"], ["time"])).toEqual([[NOON_SHOWN, 2, 600]]);
  });

  test("changes with no time or position can be sent again", async () => {
    await using shop = await openWarehouse();
    const step = (type, before, after) => ({ database: "shop", table: "order_info", type, before, after });
    const steps = [step("insert", {}, order(1)), step("update", order(1), withStatus(1, "1002"))];
    await shop.send("cdc", [...steps, steps[0]]);
    expect(await statuses(shop)).toEqual([["1", "1002"]]);
  });
});
