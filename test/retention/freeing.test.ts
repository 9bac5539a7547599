import { expect, test } from "bun:test";
import { DAY_MS } from "../../modules/calendar/mod.ts";
import { commerce } from "../../modules/commerce/mod.ts";
import { changeSource, eventSource, extend, id, model, table, time } from "../../modules/model/mod.ts";
import { times } from "../exactness/random.ts";
import { insert, line, order, page, update } from "../support/records.ts";
import { cafe } from "./cafe.ts";
import { Clocked, FIRST_NOON_MS } from "./clocked.ts";

/** How many keys each kind of space gains in a day, once the first rows have expired. */
async function growthOf(model, sendDay) {
  await using warehouse = await Clocked.open(model);
  const counts = [];
  for (let day = 0; day < 8; day++) {
    const stamp = { ts: warehouse.nowMs / 1000 };
    await sendDay(
      warehouse,
      times(10, (at) => 10 * day + at + 1),
      warehouse.nowMs,
      stamp,
    );
    await warehouse.pass(1);
    counts.push(await warehouse.keyCounts());
  }
  const [earlier, last] = counts.slice(-2);
  const growth = {};
  for (const [space, count] of Object.entries(last)) {
    const kind = space.replace(/\d+/, "");
    growth[kind] = (growth[kind] ?? 0) + count - earlier[space];
  }
  return growth;
}

const growing = (growth) => Object.fromEntries(Object.entries(growth).filter(([, keys]) => keys !== 0));

async function cafeDay(warehouse, ids, at, stamp) {
  const rows = (id) => [
    insert("bills", { id, guest: 1, at }, stamp),
    insert("items", { id, bill: id, price: 5 }, stamp),
    insert("tabs", { id, guest: id % 2 ? id : 0, at }, stamp),
  ];
  await warehouse.send("db", ids.flatMap(rows));
  await warehouse.send(
    "door",
    ids.map((guest) => ({ guest, at })),
  );
}

test("the state of joins, gathers, dedups and source tables stays flat as days pass", async () => {
  const growth = await growthOf(cafe(["bills", "items", "tabs", "daily"]), cafeDay);
  expect(growth).toEqual({ "db/bills": 0, "db/items": 0, "db/tabs": 0, dedup: 0, join: 0 });
});

test("a table with no retention keeps the state that it is built from, and no other", async () => {
  const growth = await growthOf(cafe(["items", "bills", "tabs", "daily"], { items: Infinity }), cafeDay);
  expect(growing(growth)).toEqual({ "db/bills": 10, "db/items": 10, join: 10 });
});

test("a join's copies of events are freed, and so are rows that waited in vain", async () => {
  const calls = eventSource("calls", { columns: { line: id(), at: time() } }).records();
  const firstCalls = calls.dedup({ by: "line", orderBy: "at" });
  const notes = changeSource("db").table("notes", {
    key: "id",
    columns: { id: id(), line: id(), made: time() },
  });
  const lines = changeSource("crm").table("lines", { key: "id", columns: { id: id() } });
  const tables = [
    table("noted", {
      grain: "note",
      time: "at",
      from: notes.join(firstCalls, { on: "line", take: { at: "at" } }),
    }),
    table("known", { grain: "call", time: "at", from: calls.join(lines, { on: "line", take: {} }) }),
  ];
  let waiting = null;
  const growth = await growthOf(
    model({ tables, retentionDays: { noted: 1, known: 1 } }),
    async (warehouse, ids, at, stamp) => {
      await warehouse.send(
        "calls",
        ids.map((line) => ({ line, at })),
      );
      await warehouse.send(
        "db",
        ids.map((id) => insert("notes", { id, line: id }, stamp)),
      );
      waiting = warehouse.warehouse.pipeline.waitingRows;
    },
  );
  expect(growth).toEqual({ "db/notes": 0, dedup: 10, join: 0, "join/parents": 0 });
  expect(waiting).toEqual({ known: 20, noted: 0 });
});

test("the commerce model keeps one key for each order, which a late payment may ask for, and none for visits", async () => {
  const facts = commerce.tables.filter(({ name }) => /^dw[ds]_/.test(name));
  const shop = extend(commerce, { retentionDays: Object.fromEntries(facts.map(({ name }) => [name, 2])) });
  const growth = await growthOf(shop, async (warehouse, ids, create_time, stamp) => {
    const rows = (id) => [
      insert("order_info", order(id, { create_time }), stamp),
      insert("order_detail", line(id, id, { create_time }), stamp),
      insert("order_status_log", { id, order_id: id, order_status: "1002", create_time }, stamp),
      insert("payment_info", { id, order_id: id, payment_status: "1602", create_time }, stamp),
    ];
    await warehouse.send("cdc", ids.flatMap(rows));
    await warehouse.send(
      "applog",
      ids.map((id) => ({ ...page(`mid_${id % 10}`), ts: create_time })),
    );
  });
  expect(growth).toMatchObject({ "cdc/order_detail": 0, "cdc/payment_info": 0, dedup: 0, join: 0 });
  expect(growing(growth)).toEqual({ "cdc/order_info": 10 });
});

test("expired rows leave the sink, those that come late never reach it, and a record from 2099 expires nothing", async () => {
  await using warehouse = await Clocked.open(cafe(["guests"]));
  const stored = () => warehouse.values("guests", ["id"], warehouse.warehouse.parts.sink);
  const guest = (id, at) => insert("guests", { id, at }, { ts: at / 1000 });
  await warehouse.send("db", [guest(1, FIRST_NOON_MS), guest(2, Date.UTC(2099, 0))]);
  await warehouse.pass(2);
  expect(await stored()).toEqual([["1"], ["2"]]);
  await warehouse.pass(1);
  await warehouse.send("db", [guest(3, FIRST_NOON_MS)]);
  expect(await stored()).toEqual([["2"]]);
});

test("a row whose time is corrected to before the horizon is not revived by its earlier change", async () => {
  await using warehouse = await Clocked.open(cafe(["guests"]));
  const ts = FIRST_NOON_MS / 1000;
  const first = insert("guests", { id: 1, at: FIRST_NOON_MS }, { ts });
  const corrected = { id: 1, at: FIRST_NOON_MS - 30 * DAY_MS };
  await warehouse.send("db", [first]);
  await warehouse.send("db", [update("guests", corrected, { at: FIRST_NOON_MS }, { ts: ts + 1 })]);
  await warehouse.pass(1);
  await warehouse.send("db", [first]);
  expect(await warehouse.values("guests", ["id"])).toEqual([]);
});

test("a retention that is lengthened grows back from where it stood, and says so", async () => {
  await using warehouse = await Clocked.open(cafe(["guests"]));
  const guest = (id, day) => insert("guests", { id, at: FIRST_NOON_MS + day * DAY_MS });
  await warehouse.send("db", [guest(1, 0), guest(2, 1)]);
  await warehouse.pass(3);
  expect(warehouse.warnings).toEqual([]);
  await warehouse.restart({ model: cafe(["guests"], { guests: 30 }), wipe: true });
  await warehouse.send("db", [guest(3, 0)]);
  await warehouse.pass(10);
  expect(await warehouse.values("guests", ["id"])).toEqual([["2"]]);
  expect(warehouse.warnings).toEqual([
    expect.stringContaining("guests has no rows before 2024-03-02T00:00:00"),
  ]);
});
