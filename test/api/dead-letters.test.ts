import { describe, expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { changeSource, cube, decimal, id, model, sum, table } from "../../modules/model/mod.ts";
import { runFreshet } from "../support/process.ts";
import { canal, insert, NOON, order, page } from "../support/records.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";

const replay = async (shop, path = "replay", record = undefined) =>
  (await shop.post(`/v1/dead-letters/${path}`, JSON.stringify(record))).json();

test("they are counted by reason, and listed by reason, source, table and origin, routes' too", async () => {
  await using shop = await openWarehouse();
  await shop.put("/v1/routes/tips", { kind: "dimension", columns: { id: "id", amount: "money" } });
  const orders = ["a", "b: c", "d"].map((total_amount, at) =>
    insert("order_info", order(at, { total_amount })),
  );
  await shop.send("cdc", [...orders, '{"a": 1,', '{"b": ?']);
  await setTimeout(2);
  await shop.send("cdc", [insert("tips", { id: 1, amount: "x" }), '{"table": "tips", "type": "odd"}']);
  await setTimeout(2);
  const file = { source: "applog", receivedMs: Date.now(), snapshot: null, origin: "/logs/a.log" };
  await shop.freshet.warehouse.intake.takeRecords(file, [
    [{ line: 7, text: JSON.stringify({ ...page("a"), ts: "x" }) }],
  ]);
  await shop.send("cdc", []);

  const reasons = await shop.get("/v1/dead-letters/reasons?source=cdc");
  expect(reasons.map(({ table, cause, count }) => [count, table, cause])).toEqual([
    [3, "order_info", "total_amount must be a decimal"],
    [2, null, "it is not valid JSON"],
    [1, "tips", "type must be insert, update, delete or bootstrap-insert"],
    [1, "tips", "amount must be a decimal"],
  ]);
  const listed = (query) => shop.get(`/v1/dead-letters?${new URLSearchParams(query)}`);
  expect(await listed({ reason: reasons[0].cause })).toHaveLength(3);
  expect(await listed({ reason: "A DECIMAL", table: "tips" })).toHaveLength(1);
  expect(await listed({ origin: "/logs/" })).toMatchObject([
    { source: "applog", origin: "/logs/a.log", line: 7 },
  ]);
  const all = await listed({});
  expect(all.map(({ table }) => table).slice(0, 4)).toEqual([null, "tips", "tips", "order_info"]);
  expect(await listed({ limit: 3, offset: 1 })).toEqual(all.slice(1, 4));
  expect((await shop.get("/v1/status")).dead_letters).toBe(8);
});

describe("after the model is mended", () => {
  function bank(scale) {
    const columns = { id: id(), balance: decimal(scale) };
    const from = changeSource("db", { secrets: ["pin"] }).table("accounts", { key: "id", columns });
    const accounts = table("accounts", { grain: "one row per account", from });
    return model({
      cubes: [cube("accounts", accounts, { dimensions: ["id"], measures: { held: sum("balance") } })],
    });
  }
  const open = ({ path }, scale) => openWarehouse({ FRESHET_DATA_DIR: path }, bank(scale));
  const held = async (shop) => (await shop.rows("accounts", ["count", "held"]))[0];
  const account = (id, balance, rest) => insert("accounts", { id, balance, ...rest });

  test("those that pass leave for good, those that fail stay, and nothing counts twice", async () => {
    using folder = scratchFolder();
    {
      await using shop = await open(folder, 0);
      const many = Array.from({ length: 2100 }, (_, at) => account(100 + at, 0.5));
      const partly = canal("accounts", "INSERT", [
        { id: 1, balance: 1 },
        { id: 2, balance: 0.5 },
      ]);
      const long = account(3, 0.5, { memo: "x".repeat(40_000), pin: "1234" });
      await shop.send("db", [...many, partly, long, account(4, 0.125)]);
      await shop.post("/v1/ingest/db/accounts?wait=true", '{"id": 5, "balance": 0.5}');
      expect(await replay(shop)).toMatchObject({ replayed: 0, failed: 2104, errors: { length: 100 } });
    }
    {
      await using shop = await open(folder, 2);
      expect(await replay(shop, "replay?reason=got+0.125")).toMatchObject({ replayed: 0, failed: 1 });
      const [first, second] = await Promise.all([replay(shop), replay(shop)]);
      expect([first.replayed + second.replayed, first.failed, second.failed]).toEqual([2103, 1, 1]);
      expect(first.errors[0].reason).toContain("at most 2 places, got 0.125");
      expect(await held(shop)).toEqual([2104, 1052.5]);
    }
    rmSync(join(folder.path, "generation-2"), { recursive: true });
    {
      await using rebuilt = await open(folder, 2);
      expect(await held(rebuilt)).toEqual([2104, 1052.5]);
      expect(await rebuilt.get("/v1/dead-letters")).toMatchObject([
        { reason: expect.stringContaining("accounts 4") },
      ]);
    }
    await using reverted = await open(folder, 0);
    expect(await reverted.get("/v1/dead-letters/reasons?origin=replay+of+http")).toMatchObject([
      { count: 2103 },
    ]);
  });

  test("a change with no time keeps that of its arrival, and a bare row that of its snapshot", async () => {
    using folder = scratchFolder();
    const untimed = (balance) => ({
      database: "shop",
      tableName: "accounts",
      type: "read",
      after: { id: 1, balance },
    });
    {
      await using shop = await open(folder, 0);
      await shop.send("db", [untimed(0.5)]);
      await shop.post("/v1/ingest/db/accounts?as_of=2020-01-01", '{"id": 2, "balance": 0.5}');
      await setTimeout(1001);
      await shop.send("db", [
        insert("accounts", { id: 1, balance: 7 }, { ts: Math.floor(Date.now() / 1000) }),
        account(2, 7),
      ]);
    }
    await setTimeout(1001);
    await using shop = await open(folder, 2);
    expect((await replay(shop)).replayed).toBe(2);
    expect(await held(shop)).toEqual([2, 14]);
  });
});

test("one whose text was left out or masked says so, and takes a corrected record", async () => {
  await using shop = await openWarehouse();
  const good = (id) => insert("order_info", order(id));
  await shop.send("cdc", [
    "1,Ann,a@b.c",
    JSON.stringify(insert("order_info", order(2, { email: "a@b.c" }))).slice(0, -1),
  ]);
  const { errors } = await replay(shop);
  expect(errors.map(({ reason }) => reason.split(".")[0])).toEqual([
    "Its text was not kept, as it may hold secrets",
    "Parts of it were masked as secrets",
  ]);
  const path = `${errors[0].id}/replay`;
  expect((await replay(shop, path, insert("order_info", { id: 1 }))).error.message).toContain(
    "must be a real time",
  );
  expect(await replay(shop, path, good(1))).toEqual({ replayed: 1, failed: 0, errors: [] });
  expect((await replay(shop, path, good(1))).error.code).toBe("unknown_dead_letter");
  expect([await shop.rows("orders", ["count"]), (await shop.get("/v1/status")).dead_letters]).toEqual([
    [[1]],
    1,
  ]);

  await setTimeout(2);
  await shop.send("cdc", ["2,Bob,b@c.d"]);
  expect((await shop.get("/v1/status")).dead_letters).toBe(2);
  for (const [wrong, record] of [
    ["replay", good(1)],
    ["replay?table="],
    ["x/replay"],
    [`${2n ** 64n}/replay`],
  ])
    expect((await replay(shop, wrong, record)).error.code).toStartWith("invalid_");
});

test("a route's letter is checked by the route, and stays away when the route fills again", async () => {
  await using shop = await openWarehouse();
  const route = { kind: "fact", columns: { id: "id", amount: "money", create_time: "time" } };
  const tip = (amount) => insert("tips", { id: 1, amount, create_time: NOON });
  await shop.put("/v1/routes/tips", route);
  await shop.send("cdc", [tip("two")]);
  const { failed, errors } = await replay(shop);
  expect([failed, errors[0].reason]).toEqual([1, expect.stringContaining("Declare its route again")]);
  expect((await replay(shop, `${errors[0].id}/replay`, tip("three"))).failed).toBe(1);
  expect((await replay(shop, `${errors[0].id}/replay`, tip(2))).replayed).toBe(1);
  expect(await shop.get("/v1/dead-letters")).toEqual([]);
  await shop.put("/v1/routes/tips", { ...route, kind: "dimension" });
  expect([await shop.rows("tips", ["sum_amount"]), await shop.get("/v1/dead-letters")]).toEqual([[[2]], []]);
});

test("the command counts them, and replays them", async () => {
  using folder = scratchFolder();
  const settings = { FRESHET_DATA_DIR: folder.path };
  {
    await using shop = await openWarehouse(settings);
    await shop.send("applog", ["{", "["]);
  }
  expect((await runFreshet(["dead-letters"], settings).exited).stdout).toMatch(
    /applog.*it is not valid JSON.* 2 /,
  );
  const { stdout } = await runFreshet(["dead-letters", "--replay", "--source", "applog"], settings).exited;
  expect(stdout).toEndWith("Replayed: 0. Still dead letters: 2.\n");
});

test("a corrected row of a table with no key is the row that the corrected file has", async () => {
  await using shop = await openWarehouse();
  await shop.put("/v1/routes/till", { kind: "fact", key: [], time: null, columns: { amount: "money" } });
  const send = (csv) => shop.post("/v1/ingest/cdc/till?wait=true", csv);
  await send("amount\n1\ntwo");
  const [letter] = await shop.get("/v1/dead-letters");
  expect((await replay(shop, `${letter.id}/replay`, { Amount: 2 })).replayed).toBe(1);
  await send("amount\n1\n2");
  expect(await shop.rows("till", ["count", "sum_amount"])).toEqual([[2, 3]]);
});
