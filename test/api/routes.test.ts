import { describe, expect, test } from "bun:test";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { ROOT, startProcess } from "../support/process.ts";
import {
  canal,
  debezium,
  insert,
  ms,
  NOON,
  order,
  page,
  remove,
  SECOND,
  update,
} from "../support/records.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";

const TIPS = {
  kind: "fact",
  key: "id",
  time: "create_time",
  columns: { id: "id", amount: "money", note: "text", create_time: "time" },
};
const tip = (id, amount = 1.5, rest = {}) => ({ id, amount, note: "thanks", create_time: NOON, ...rest });
const tips = (...ids) => ids.map((id) => insert("tips", tip(id)));
const totals = async (shop) => (await shop.rows("tips", ["count", "sum_amount"]))[0];
const metaOf = async (shop, measure) =>
  (await (await shop.post("/v1/query", JSON.stringify({ measures: [measure] }))).json()).meta;

test("an unknown table is counted, then filled from the log, and follows every change", async () => {
  await using shop = await openWarehouse();
  await shop.send("cdc", [...tips(1, 2, 3), insert("order_info", order(1, { note: "tips" }))]);
  await shop.send("applog", [page("a")]);
  expect((await shop.get("/v1/status")).unknown_tables).toEqual({ "shop.tips": 3 });

  const { data } = await shop.put("/v1/routes/tips", TIPS);
  expect(data).toMatchObject({ ...TIPS, key: ["id"], cube: "tips", status: { state: "live" } });
  expect(await totals(shop)).toEqual([3, 4.5]);

  const moved = tip(2, 10, { create_time: "2024-03-06 01:00:00" });
  const changes = [
    update("tips", moved, { amount: 1.5, create_time: NOON }, { ts: SECOND + 2 }),
    update("tips", tip(2, 7), { amount: 1.5 }, { ts: SECOND + 1 }),
    remove("tips", tip(3), { ts: SECOND + 1 }),
    canal("tips", "INSERT", [tip(4, 0.01), tip(5, 0.02)]),
    debezium("tips", "c", null, tip(6, "AxY=", { create_time: ms(NOON) + 8 * 3_600_000 })),
  ];
  await shop.send("cdc", [...changes, ...changes]);
  await shop.post("/v1/ingest/cdc/tips?wait=true", `id,amount,note,create_time\n7,100,by hand,${NOON}`);
  expect(await shop.rows("tips", ["count", "sum_amount"], ["time.day"])).toEqual([
    ["2024-03-05T00:00:00+08:00", 5, 109.43],
    ["2024-03-06T00:00:00+08:00", 1, 10],
  ]);
  expect(await metaOf(shop, "tips.count")).toMatchObject({ lag_seconds: 0, warnings: [] });
  const status = await shop.get("/v1/status");
  expect(status).toMatchObject({
    lag_records: 0,
    routes: { tips: { state: "live" } },
    received: { "cdc/tips": 16 },
  });
  expect([status.unknown_tables, status.drift]).toEqual([{}, {}]);
  const cube = (await shop.get("/v1/meta")).cubes.find(({ name }) => name === "tips");
  expect([...cube.measures, ...cube.dimensions].map(({ name }) => name.slice(5))).toEqual([
    "count",
    "sum_amount",
    "id",
    "amount",
    "note",
    "create_time",
    "time",
  ]);
});

test("other tables' records cost a route no batch, and nobody waits for it", async () => {
  await using shop = await openWarehouse();
  await shop.put("/v1/routes/tips", TIPS);
  const [, { runner }] = shop.freshet.warehouse.generations;
  for (let id = 0; id < 20; id++) await shop.send("cdc", [insert("order_info", order(id))]);
  expect(runner.batches).toBeLessThan(10);
  expect((await metaOf(shop, "tips.count")).warnings).toEqual([
    "tips has never been received, so it counts as empty",
  ]);
  await shop.send("cdc", tips(1));
  expect(await totals(shop)).toEqual([1, 1.5]);
});

describe("what a request leaves out", () => {
  const row = {
    id: 1,
    user_id: 7,
    qty: 2,
    price: 3,
    weight: 0.125,
    postcode: "0123",
    paid: true,
    born: "1990-01-02",
  };
  const rest = {
    count: 4,
    备注: "好",
    "Gift Note": "hi",
    email: "a@b.c",
    tags: ["x"],
    pay_time: null,
    create_time: NOON,
  };

  test.each([
    ["Maxwell", insert("GiftCards", { ...row, ...rest })],
    ["Canal", { ...canal("GiftCards", "INSERT", [{ ...row, ...rest }]), pkNames: ["id"] }],
  ])("is chosen from %s's rows, and shown in a form that can be sent back", async (tool, record) => {
    await using shop = await openWarehouse();
    await shop.send("cdc", [record]);
    const { data, meta } = await shop.put("/v1/routes/GiftCards", { kind: "fact" });
    expect(data).toMatchObject({ cube: "gift_cards", key: ["id"], time: "create_time" });
    expect(data.columns).toEqual({
      ...{ id: "id", user_id: "id", qty: "integer", price: "money", weight: "decimal(3)", postcode: "id" },
      ...{ paid: "flag", born: "date", pay_time: "time", create_time: "time" },
      count_value: { type: "integer", from: "count" },
      column_10: { type: "text", from: "备注" },
      gift_note: { type: "text", from: "Gift Note" },
      ...(tool === "Canal" && { tags: "text" }),
    });
    expect(meta.warnings).toContain("email is left out, as it is a secret");
    const [, generation] = shop.freshet.warehouse.generations;
    expect((await shop.put("/v1/routes/GiftCards", data)).data).toEqual(data);
    expect(shop.freshet.warehouse.generations[1]).toBe(generation);
    expect(await shop.rows("gift_cards", ["sum_count_value", "sum_weight"], ["column_10"])).toEqual([
      ["好", 4, 0.125],
    ]);
  });

  test("takes a CSV's header for the source's spelling of a name, but not one field of a row for another", async () => {
    await using shop = await openWarehouse();
    await shop.post("/v1/ingest/cdc/parts", "ID,Unit Price\n1,2.50");
    await shop.send("cdc", [insert("parts", { id: 2, _id: null, unitPrice: 4 })]);
    await shop.put("/v1/routes/parts", { kind: "dimension" });
    expect(await shop.rows("parts", [], ["id", "id_value", "unit_price"])).toEqual([
      ["1", null, 2.5],
      ["2", null, 4],
    ]);
  });

  test("keeps the places of 10.00, the digits of a long id, and Debezium's times", async () => {
    await using shop = await openWarehouse();
    const after = { ref: "LONG", weight: "TEN", made_at: ms(NOON) + 8 * 3_600_000 };
    const text = JSON.stringify(debezium("parcels", "c", null, after));
    await shop.send("cdc", [text.replace('"LONG"', "1335161213465202689").replace('"TEN"', "10.00")]);
    const { data } = await shop.put("/v1/routes/parcels", {
      kind: "fact",
      key: "ref",
      columns: ["weight", "made_at"],
    });
    expect(data.columns).toEqual({ weight: "money", made_at: "time", ref: "id" });
    expect(await shop.rows("parcels", [], ["ref", "time"])).toEqual([
      ["1335161213465202689", "2024-03-05T12:00:00+08:00"],
    ]);
  });
});

test("a request that cannot work says how to mend it, and declares nothing", async () => {
  await using shop = await openWarehouse();
  await shop.send("cdc", [
    ...tips(1),
    insert("pairs", { a: 1 }),
    insert("far", tip(1), { database: "other" }),
    insert("order_info", order(1)),
  ]);
  const many = Array.from({ length: 201 }, (_, at) => `c${at}`);
  for (const [table, body, code, advice] of [
    ["tips", "fact", "invalid_route", "must be a JSON object"],
    ["tips", { kind: "fakt" }, "invalid_route", "Did you mean fact?"],
    ["tips", { kind: "fact", colums: [] }, "invalid_route", "Did you mean columns?"],
    ["tips", { kind: "fact", columns: { amount: "mony" } }, "invalid_route", "Did you mean money?"],
    ["tips", { kind: "fact", columns: ["amont"] }, "invalid_route", "Did you mean amount?"],
    ["tips", { ...TIPS, key: "idd" }, "invalid_route", "cannot be the key. Did you mean id?"],
    ["tips", { ...TIPS, time: "note" }, "invalid_route", "its type is text"],
    ["tips", { kind: "fact", columns: { email: "text" } }, "invalid_route", "is a secret"],
    ["tips", { kind: "fact", columns: many }, "invalid_route", "at most 200 columns"],
    ["tips", { kind: "fact", cube: 'x"; DROP' }, "invalid_route", "lower-case letters"],
    ["tips", { kind: "fact", source: "applog" }, "invalid_route", "Did you mean cdc?"],
    ["tips", { kind: "fact", columns: ["x".repeat(70_000)] }, "body_too_large", "at most 65536 bytes"],
    ["pairs", { kind: "fact" }, "invalid_route", '"key": ['],
    ["pairs", { kind: "fact", key: "a" }, "invalid_route", '"time": null'],
    ["never", { kind: "fact" }, "invalid_route", "send one first"],
    ["far", { kind: "fact" }, "invalid_route", 'name it in "database"'],
    ["shop.tips", TIPS, "invalid_route", "/v1/routes/tips"],
    ["小费", TIPS, "invalid_route", '"cube": '],
    ["orders", TIPS, "route_conflict", '"cube": "my_orders"'],
    ["order_info", { kind: "ignore" }, "route_conflict", "reads order_info itself"],
  ]) {
    const { error } = await shop.put(`/v1/routes/${table}`, body);
    expect(error).toEqual({ code, message: expect.stringContaining(advice) });
  }
  expect(await shop.get("/v1/routes")).toEqual([]);
  expect((await shop.request("/v1/routes/tips")).status).toBe(404);
});

test("a file's table may have no key: identical rows are two, and sending it again adds none", async () => {
  await using shop = await openWarehouse();
  const row = `N/A,"17,850",2.50,${NOON}`;
  const send = (table) =>
    shop.post(
      `/v1/ingest/cdc/${table}?wait=true`,
      `Clerk ID,Card No,Amount,Paid At\n${row}\n${row}\n7,1,1,${NOON}`,
    );
  await send("tips");
  const { data, meta } = await shop.put("/v1/routes/tips", { kind: "fact" });
  expect([data.key, Object.keys(data.columns)]).toEqual([[], ["clerk_id", "card_no", "amount", "paid_at"]]);
  expect(meta.warnings).toEqual([expect.stringContaining("has no key")]);
  expect(await totals(shop)).toEqual([3, 6]);
  expect((await shop.put("/v1/routes/tips", data)).data).toEqual(data);
  await send("tips");
  await shop.post(
    "/v1/ingest/cdc/tips?wait=true",
    JSON.stringify({ ClerkID: 7, cardNo: 1, AMOUNT: 1, paidAt: NOON }),
  );
  expect(await totals(shop)).toEqual([3, 6]);
  expect((await shop.get("/v1/status")).drift).toEqual({});

  await send("clerks");
  expect((await shop.put("/v1/routes/clerks", { kind: "fact" })).error.message).toContain(
    '"key": "clerk_id"',
  );
  await shop.put("/v1/routes/clerks", { kind: "fact", key: null });
  expect(await shop.rows("clerks", ["count"])).toEqual([[3]]);
});

test("a query that meets a route's replacement is told to ask again", async () => {
  await using shop = await openWarehouse();
  await shop.send("cdc", tips(1));
  await shop.put("/v1/routes/tips", TIPS);
  const { sink } = shop.freshet.warehouse.generations[1].parts;
  const query = sink.query.bind(sink);
  sink.query = async (...args) => {
    await shop.put("/v1/routes/tips", { ...TIPS, kind: "dimension" });
    return query(...args);
  };
  const response = await shop.post("/v1/query", JSON.stringify({ measures: ["tips.count"] }));
  expect([response.status, (await response.json()).error.message]).toEqual([
    503,
    expect.stringContaining("ask again"),
  ]);
  expect(await totals(shop)).toEqual([1, 1.5]);
});

test("a source's names stay text, whatever they hold", async () => {
  await using shop = await openWarehouse();
  const table = `小费"]); throw 1; --`;
  const row = { id: 1, [table]: "a", constructor: "b", "select *": "c", time: "d", "`${1}`": "e" };
  await shop.send("cdc", [JSON.stringify(insert(table, row)).replace("小", "\\u5c0f")]);
  const { data } = await shop.put(`/v1/routes/${encodeURIComponent(table)}`, {
    kind: "dimension",
    cube: "odd",
  });
  const names = ["id", "throw_1", "constructor_value", "select", "time_value", "column_1"];
  expect(Object.keys(data.columns)).toEqual(names);
  expect(await shop.rows("odd", [], names)).toEqual([["1", "a", "b", "c", "d", "e"]]);
});

test("a routed dimension can narrow a query of the model's cubes", async () => {
  await using shop = await openWarehouse();
  const members = [insert("vips", { id: 1, tier: "gold" }), insert("vips", { id: 2, tier: "tin" })];
  await shop.send("cdc", [
    ...members,
    ...[1, 1, 2].map((user_id, id) => insert("order_info", order(id, { user_id }))),
  ]);
  await shop.put("/v1/routes/vips", { kind: "dimension" });
  const ordersOf = (tier) => {
    const query = {
      dimensions: ["vips.id"],
      filters: [{ member: "vips.tier", operator: "equals", values: [tier] }],
    };
    return shop.rows("orders", ["count"], [], {
      filters: [{ member: "orders.user_id", operator: "inQuery", query }],
    });
  };
  expect([await ordersOf("gold"), await ordersOf("none")]).toEqual([[[2]], [[0]]]);
});

test("a route is declared again, ignored and deleted, and each frees what the last stored", async () => {
  using folder = scratchFolder();
  await using shop = await openWarehouse({ FRESHET_DATA_DIR: folder.path });
  const stored = () => readdirSync(join(folder.path, "routes")).length;
  await shop.send("cdc", [...tips(1), insert("tips", tip(2, 0.125))]);
  await shop.put("/v1/routes/tips", TIPS);
  expect(await shop.get("/v1/dead-letters")).toMatchObject([
    {
      table: "tips",
      line: null,
      reason: "Cannot read tips 2: amount must be a decimal of at most 2 places, got 0.125",
    },
  ]);
  await shop.put("/v1/routes/tips", { ...TIPS, columns: { amount: "decimal(12, 3)" } });
  expect([await totals(shop), await shop.get("/v1/dead-letters"), stored()]).toEqual([[2, 1.625], [], 1]);

  await shop.put("/v1/routes/tips", { kind: "ignore" });
  await expect(totals(shop)).rejects.toThrow("no member tips.count");
  expect([(await shop.get("/v1/status")).unknown_tables, stored()]).toEqual([{}, 0]);
  expect(await shop.get("/v1/routes")).toEqual([
    { table: "tips", kind: "ignore", status: { state: "ignored" } },
  ]);
  expect((await shop.request("/v1/routes/tips", { method: "DELETE" })).status).toBe(200);
  expect((await shop.get("/v1/status")).unknown_tables).toEqual({ "shop.tips": 2 });
});

test("a route reads the model's database, even if the model chooses later, unless it names its own", async () => {
  await using shop = await openWarehouse();
  await shop.put("/v1/routes/tips", TIPS);
  await shop.send("cdc", [insert("tips", tip(1, 100), { database: "staging" }), ...tips(1, 2)]);
  await shop.send("cdc", [insert("order_info", order(1))]);
  expect(await totals(shop)).toEqual([2, 3]);
  expect((await shop.get("/v1/status")).other_databases).toEqual({ staging: 1 });
  await shop.put("/v1/routes/tips", { ...TIPS, database: "staging" });
  expect(await totals(shop)).toEqual([1, 100]);
});

describe("with retention", () => {
  async function withShortLog(folder, use) {
    const settings = {
      FRESHET_DATA_DIR: folder.path,
      FRESHET_LOG_RETENTION: "1s",
      FRESHET_LOG_LEVEL: "silent",
    };
    await using shop = await openWarehouse(settings);
    return await use(shop);
  }
  async function expire({ freshet: { warehouse } }) {
    await setTimeout(1100);
    for (const { runner, parts } of warehouse.generations.toReversed()) {
      await runner.save();
      await parts.log.release(runner.settledAt);
    }
  }

  test("answers say that older rows may be missing, and no new declaration drops rows that only the route has", async () => {
    using folder = scratchFolder();
    const warnings = ["tips was routed after retention had shortened the log, so it may lack older rows"];
    await withShortLog(folder, async (shop) => {
      await shop.send("cdc", tips(1));
      await expire(shop);
      await shop.put("/v1/routes/tips", TIPS);
      await shop.send("cdc", tips(2, 3));
      expect((await metaOf(shop, "tips.count")).warnings).toEqual(warnings);
      await expire(shop);
    });
    await withShortLog(folder, async (shop) => {
      expect((await shop.put("/v1/routes/tips", { kind: "ignore" })).error.message).toContain(
        "DELETE the route first",
      );
      expect([await totals(shop), (await metaOf(shop, "tips.count")).warnings]).toEqual([[2, 3], warnings]);
      expect((await metaOf(shop, "orders.count")).warnings.join()).not.toContain("tips");
    });

    rmSync(join(folder.path, "routes", readdirSync(join(folder.path, "routes"))[0]), { recursive: true });
    await withShortLog(folder, async (shop) =>
      expect((await metaOf(shop, "tips.count")).warnings).toContain(warnings[0]),
    );
  });

  test("a route that cannot start says so, stops nothing else, and keeps the log for itself", async () => {
    using folder = scratchFolder();
    await withShortLog(folder, (shop) => shop.put("/v1/routes/tips", TIPS));
    const [home] = new Bun.Glob("routes/*/*/tables.duckdb").scanSync({ cwd: folder.path, absolute: true });
    await Bun.write(home, "not a database");
    await withShortLog(folder, async (shop) => {
      await shop.send("cdc", [...tips(1, 2), insert("order_info", order(1))]);
      await expect(totals(shop)).rejects.toThrow("503 The route of tips has stopped");
      expect((await shop.get("/v1/status")).routes.tips.state).toBe("stopped");
      await setTimeout(1100);
    });
    rmSync(home);
    expect(await withShortLog(folder, totals)).toEqual([2, 3]);
  });
});

test("a route survives SIGKILL while it fills and while it follows", async () => {
  using folder = scratchFolder();
  const ids = (from) => Array.from({ length: 4000 }, (_, at) => from + at);
  const sendAndDie = async (records, then = async () => {}) => {
    await using shop = await startProcess({ FRESHET_DATA_DIR: folder.path });
    await shop.post("/v1/ingest/cdc", records.map((record) => JSON.stringify(record)).join("\n"));
    await then(shop);
  };
  await sendAndDie(tips(...ids(0)), async (shop) => {
    shop.put("/v1/routes/tips", TIPS).catch(() => {});
    while ((await shop.get("/v1/routes")).length === 0) await setTimeout(2);
  });
  await sendAndDie(ids(2000).map((id) => update("tips", tip(id, 2), { amount: 1.5 }, { ts: SECOND + 1 })));
  await using shop = await startProcess({ FRESHET_DATA_DIR: folder.path });
  await shop.send("cdc", []);
  expect(await totals(shop)).toEqual([6000, 11_000]);
  expect((await shop.get("/v1/status")).received).toEqual({ "cdc/tips": 8000 });
});

test("the page on routes has requests that work", async () => {
  await using shop = await openWarehouse();
  const text = await Bun.file(join(ROOT, "docs/routes.md")).text();
  const answers = [];
  for (const [, method = "POST", path, body] of text.matchAll(
    /curl (?:-X (\w+) )?localhost:4700(\S+) -d '([^']+)'/g,
  ))
    answers.push(await (await shop.request(path, { method, body })).json());
  expect(answers.at(-1).data).toMatchObject([{ "tips.count": 1, "tips.sum_amount": 2.5 }]);
  await shop.put("/v1/routes/tips", JSON.parse(/```json\n(.*?)```/s.exec(text)[1]));
  expect(await shop.rows("tips", [], ["remark"])).toEqual([["thanks"]]);
});
