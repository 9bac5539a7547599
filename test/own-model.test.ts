import { describe, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import {
  changeSource,
  eventSource,
  id,
  integer,
  label,
  model,
  table,
  text,
  time,
  timestamp,
} from "../modules/model/mod.ts";
import { wholeTable } from "../modules/query/mod.ts";
import { ROOT } from "./support/process.ts";
import { canal, debezium, insert, ms, NOON, remove, SECOND, update } from "./support/records.ts";
import { openWarehouse, scratchFolder } from "./support/warehouse.ts";

const db = changeSource("db");
const later = (seconds) => ({ ts: SECOND + seconds });

/** A warehouse with a table for each stream. With no cache, state goes through the store too. */
async function warehouseOf(streams, settings = {}) {
  const tables = Object.entries(streams).map(([name, from]) =>
    table(name, { grain: "a row", from, time: "at" in from.columns ? "at" : undefined }),
  );
  const own = model({ timezone: "Asia/Shanghai", tables });
  const warehouse = await openWarehouse({ FRESHET_STATE_CACHE_MB: "0", ...settings }, own);
  const { sink, zone } = warehouse.freshet.warehouse.parts;
  /** These columns of each row, as sorted lines. */
  const lines = async (name, ...columns) => {
    const rows = await sink.query(
      wholeTable(
        tables.find((each) => each.name === name),
        zone,
      ),
    );
    return rows.map((row) => columns.map((column) => `${row[column]}`).join(" ")).sort();
  };
  return { ...warehouse, lines };
}

test("the rides example counts each paid ride once, in its driver's city at the time", async () => {
  await using firm = await openWarehouse({ FRESHET_MODEL: join(ROOT, "examples/rides.ts") });
  const second = (clock) => Date.parse(`2024-07-01T${clock}+01:00`) / 1000;
  const dropoff = (ride_id, clock) => ({ ts: second(clock) * 1000, dropoff: { ride_id, driver_id: 7 } });
  const dropoffs = [dropoff(1, "12:01"), dropoff(1, "11:59"), dropoff(2, "12:00"), dropoff(3, "23:59")];
  await firm.send("app", [...dropoffs, dropoff(4, "15:00"), { ts: second("09:00") * 1000, pickup: {} }]);
  await firm.send(
    "db",
    [9.5, 4.1, 8.2].map((amount, at) => insert("fares", { ride_id: at + 1, amount })),
  );
  expect(await firm.rows("rides", ["count", "revenue"], ["city"])).toEqual([[null, 3, 21.8]]);

  await firm.send("db", [
    update("drivers", { id: 7, city: "Porto" }, { city: "Faro" }, { ts: second("12:00") }),
    insert("drivers", { id: 7, city: "Faro" }, { ts: second("08:00") }),
  ]);
  expect(await firm.bi("top-cities?date=2024-07-01")).toEqual([
    { city: "Porto", count: 2, revenue: 12.3 },
    { city: "Faro", count: 1, revenue: 9.5 },
  ]);
  expect(await firm.bi("top-cities?date=2024-07-02")).toEqual([]);
});

describe("dedup", () => {
  test("of updatable rows gives way to the runner-up, first or last", async () => {
    const bids = db.table("bids", { key: "id", columns: { id: id(), lot: id(), price: integer() } });
    const kept = (keep) => bids.dedup({ by: "lot", orderBy: "price", keep });
    await using auction = await warehouseOf({ lowest: kept("first"), highest: kept("last") });
    const bid = (id, lot, price) => ({ id, lot, price });
    for (const [changes, lowest, highest] of [
      [
        [bid(10, "a", 5), bid(9, "a", 5), bid(1, null, 1)].map((row) => insert("bids", row)),
        ["a 9"],
        ["a 10"],
      ],
      [[insert("bids", bid(3, "a", null))], ["a 3"], ["a 10"]],
      [[update("bids", bid(3, "a", 8), { price: null }, later(1))], ["a 9"], ["a 3"]],
      [[update("bids", bid(3, "b", 8), { lot: "a" }, later(2))], ["a 9", "b 3"], ["a 10", "b 3"]],
      [[bid(3, "b", 8), bid(9, "a", 5)].map((row) => remove("bids", row, later(3))), ["a 10"], ["a 10"]],
    ]) {
      await auction.send("db", changes);
      expect(await auction.lines("lowest", "lot", "id")).toEqual(lowest);
      expect(await auction.lines("highest", "lot", "id")).toEqual(highest);
    }
  });

  test("of events keeps the last by time, not by arrival", async () => {
    const pings = eventSource("pings", { columns: { car: id(), at: time() } }).records();
    await using fleet = await warehouseOf({
      latest: pings.dedup({ by: "car", orderBy: "at", keep: "last" }),
    });
    for (const at of [2000, 3000, 1000, 3000]) await fleet.send("pings", [{ car: 1, at }]);
    expect(await fleet.lines("latest", "car", "at")).toEqual(["1 3000"]);
  });
});

describe("joins", () => {
  const users = db.table("users", { key: "id", columns: { id: id(), name: label() } });
  const app = eventSource("app", { columns: { n: integer(), user: id() } });

  test("events on either side count once, and a null key joins nothing", async () => {
    const [clicks, on] = [app.records(), { on: "user", take: { name: "name" } }];
    await using site = await warehouseOf({
      inner: clicks.join(users, on),
      outer: clicks.leftJoin(users, on),
      counted: users.gather(clicks, { by: "user", take: { clicks: integer().from((all) => all.length) } }),
    });
    const events = [1, 1, 2, null, null].map((user, n) => ({ n, user }));
    await site.send("app", [...events, ...events]);
    await site.send("db", [insert("users", { id: 1, name: "Ada" }), insert("users", { id: 3, name: "Bo" })]);
    await site.send("app", events);
    expect(await site.lines("inner", "n", "name")).toEqual(["0 Ada", "1 Ada"]);
    expect(await site.lines("outer", "n", "name")).toEqual(["0 Ada", "1 Ada", "2 null", "3 null", "4 null"]);
    expect(await site.lines("counted", "name", "clicks")).toEqual(["Ada 2", "Bo 0"]);

    await site.send("db", [remove("users", { id: 1, name: "Ada" }, later(1))]);
    await site.send("app", events);
    expect(await site.lines("inner", "n")).toEqual([]);
    expect(await site.lines("outer", "name")).toEqual(Array(5).fill("null"));
  });

  test("two splits of a repeated record meet on its hash", async () => {
    const pages = app.split("page", { path: text() });
    const shown = app.splitEach("ads", { ad: id() }).join(pages, { on: "event_id", take: { path: "path" } });
    await using site = await warehouseOf({ shown });
    const view = { page: { path: "/" }, ads: [{ ad: 1 }, { ad: 1 }] };
    for (const _ of ["once", "again"]) await site.send("app", [view, view, { ads: [{ ad: 2 }] }]);
    expect(await site.lines("shown", "event_index", "ad", "path")).toEqual(["0 1 /", "1 1 /"]);
  });

  test("composite keys that run together stay apart, through updates and changes of key", async () => {
    const place = { hall: id(), seat: id() };
    const seats = db.table("seats", { key: ["hall", "seat"], columns: { ...place, price: integer() } });
    const tickets = db.table("tickets", { key: "id", columns: { id: id(), ...place } });
    const priced = tickets.leftJoin(seats, { on: ["hall", "seat"], take: { price: "price" } });
    await using theatre = await warehouseOf({ seats, priced });
    const [a, b, c] = [
      { hall: 1, seat: 11 },
      { hall: 11, seat: 1 },
      { hall: 1, seat: 1 },
    ];
    await theatre.send("db", [
      ...[a, b, c].map((seat, id) => insert("tickets", { id, ...seat })),
      ...[a, b].map((seat, at) => insert("seats", { ...seat, price: 5 + at })),
    ]);
    expect(await theatre.lines("priced", "id", "price")).toEqual(["0 5", "1 6", "2 null"]);
    await theatre.send("db", [
      update("seats", { ...c, price: 5 }, { seat: 11 }, later(1)),
      update("seats", { ...b, price: 7 }, { price: 6 }, later(1)),
    ]);
    expect(await theatre.lines("seats", "hall", "seat", "price")).toEqual(["1 1 5", "11 1 7"]);
    expect(await theatre.lines("priced", "id", "price")).toEqual(["0 null", "1 7", "2 5"]);
  });

  test("a current lookup follows its dimension, while a plain one stays at the fact's time", async () => {
    const names = table("names", { grain: "a version", from: users.history() });
    const posts = eventSource("posts", { columns: { user: id(), at: time() } })
      .records()
      .lookup(names, { on: "user", take: { was: "name" } })
      .lookup(names, { on: "user", current: true, take: { is: "name" } });
    await using site = await warehouseOf({ posts });
    await site.send("db", [insert("users", { id: 1, name: "Ada" })]);
    await site.send("posts", [{ user: 1, at: ms(NOON) + 1 }]);
    await site.send("db", [update("users", { id: 1, name: "Bo" }, { name: "Ada" }, later(60))]);
    await site.send("posts", [
      { user: 1, at: ms(NOON) + 2 },
      { user: 1, at: ms(NOON) + 60_000 },
    ]);
    expect(await site.lines("posts", "was", "is")).toEqual(["Ada Bo", "Ada Bo", "Bo Bo"]);
  });
});

test("each CDC tool's spelling of a TIMESTAMP is the same instant", async () => {
  await using site = await warehouseOf({
    logins: db.table("logins", { key: "id", columns: { id: id(), at: timestamp() } }),
  });
  await site.send("db", [
    insert("logins", { id: 1, at: "2024-03-05 04:00:00" }),
    canal("logins", "INSERT", [{ id: 2, at: NOON }]),
    debezium("logins", "c", null, { id: 3, at: "2024-03-05T04:00:00Z" }),
    debezium("logins", "c", null, { id: 4, at: ms(NOON) }),
  ]);
  expect(await site.lines("logins", "at")).toEqual(Array(4).fill(`${ms(NOON)}`));
});

test("an event source's secrets reach neither the log, the tables nor the dead letters", async () => {
  const columns = { n: integer().required(), phone: text() };
  await using site = await warehouseOf({
    calls: eventSource("app", { columns, secrets: ["phone"] }).records(),
  });
  await site.send("app", [
    { n: 1, phone: "hush-1", contacts: [{ Phone: "hush-2", city: "Faro" }] },
    { n: "many", phone: "hush-3" },
    '{"n": 3, "phone": "hush-4',
  ]);
  const logged = JSON.stringify(await site.freshet.warehouse.parts.log.read({}, { bytesMax: Infinity }));
  const letters = await site.get("/v1/dead-letters");
  expect(await site.lines("calls", "n", "phone")).toEqual(["1 null"]);
  expect(letters).toHaveLength(2);
  expect(logged).toContain("Faro");
  expect(logged + JSON.stringify(letters)).not.toContain("hush");
});

test("a model function that throws or overflows leaves a null and a dead letter, and the stream goes on", async () => {
  const unless = (bad, n) => {
    if (n === bad) throw new Error(`not ${bad}`);
    return n;
  };
  const squares = eventSource("app", { columns: { n: integer() } })
    .records()
    .filter(({ n }) => unless(7, n) > 0)
    .derive({ square: integer().from(({ n }) => unless(13, n) ** 2) });
  await using site = await warehouseOf({ squares });
  await site.send(
    "app",
    [2, 7, 13, 1e9, 13].map((n) => ({ n })),
  );
  await site.send("app", [{ n: 3 }]);
  expect(await site.lines("squares", "n", "square")).toEqual(["1000000000 null", "13 null", "2 4", "3 9"]);
  expect((await site.get("/v1/dead-letters?source=model")).map(({ reason }) => reason).sort()).toEqual([
    "Cannot compute square: 1000000000000000000 does not fit its type, integer",
    "Cannot compute square: Error: not 13",
    "Cannot filter a row: Error: not 7",
  ]);
});

test("each model on one data folder has its own generation, filled from the log", async () => {
  using folder = scratchFolder();
  const run = async (column, record) => {
    const notes = eventSource("app", { columns: { [column]: text() } }).records();
    await using site = await warehouseOf({ notes }, { FRESHET_DATA_DIR: folder.path });
    await site.send("app", [record]);
    return await site.lines("notes", column);
  };
  expect(await run("a", { a: "a1", b: "b1" })).toEqual(["a1"]);
  expect(await run("b", { a: "a2", b: "b2" })).toEqual(["b1", "b2"]);
  expect(await run("a", { a: "a3", b: "b3" })).toEqual(["a1", "a2", "a3"]);
  const generations = readdirSync(folder.path).filter((name) => name.startsWith("generation"));
  expect(generations.sort()).toEqual(["generation-1", "generation-2"]);
});
