import { describe, expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { Tokens } from "../../api/http/access/tokens.ts";
import { createApp } from "../../api/http/app.ts";
import { checked } from "../../test/support/openapi.ts";
import { insert, SECOND, update } from "../../test/support/records.ts";
import { apiOver, scratchFolder } from "../../test/support/warehouse.ts";
import { DAY_MS, Zone } from "../calendar/mod.ts";
import { SqliteControl } from "../control/mod.ts";
import { DiskLog } from "../ingestion/mod.ts";
import { Links } from "../links/mod.ts";
import { changeSource, cube, id, integer, model, sum, table } from "../model/mod.ts";
import { DuckDbSink } from "../olap/mod.ts";
import { LevelStore } from "../state/mod.ts";
import { Overloaded, RecoveryError, Warehouse } from "./mod.ts";

const from = changeSource("db").table("accounts", { key: "id", columns: { id: id(), balance: integer() } });
const accounts = table("accounts", { grain: "one row per account", from });
const BANK = model({
  cubes: [cube("accounts", accounts, { dimensions: [], measures: { held: sum("balance") } })],
});

const opening = (id) => insert("accounts", { id, balance: 10 });
const deposit = (id) => update("accounts", { id, balance: 15 }, { balance: 10 }, { ts: SECOND + 1 });

/** Real adapters. `write` stands between the warehouse and its sink, and whatever is released is removed. */
async function start(
  { path },
  { write = (store) => store(), file = "tables.duckdb", retentionMs = 1, ...options } = {},
) {
  const retention = { retentionMs, segmentBytesMax: 1, now: () => Date.now() + DAY_MS };
  const log = await DiskLog.open(join(path, "log"), retention);
  const store = await LevelStore.open(join(path, "state"));
  const sink = await DuckDbSink.open(join(path, file), { memoryBytesMax: 256 * 2 ** 20 });
  const realWrite = sink.write.bind(sink);
  Object.assign(sink, { writesInFlightMax: 2, write: (...batch) => write(() => realWrite(...batch)) });
  const usual = { model: BANK, zone: new Zone("UTC"), databases: [], cacheBytesMax: 2 ** 20, now: Date.now };
  const warehouse = await Warehouse.start({
    ...usual,
    links: new Links(),
    log,
    store,
    sink,
    ...options,
  }).catch(async (error) => {
    await Promise.all([log.close(), store.close(), sink.close()]);
    throw error;
  });
  const tokens = await Tokens.open(new SqliteControl(":memory:").shelf("tokens"));
  const app = createApp({ warehouse, tokens, logger: pino({ level: "silent" }) });
  const api = apiOver(await checked(async (url, init) => app.request(url, init), tokens.local));
  return {
    ...api,
    warehouse,
    offer: (record) => api.post("/v1/ingest/db", JSON.stringify(record)),
    totals: async () => (await api.rows("accounts", ["count", "held"]))[0],
    [Symbol.asyncDispose]: () => warehouse.close().catch(() => {}),
  };
}

test("a stalled sink turns senders away and shows as lag, and then everything recovers", async () => {
  using folder = scratchFolder();
  const stall = Promise.withResolvers();
  let nowMs = Date.now();
  const write = (store) => stall.promise.then(store);
  await using bank = await start(folder, { write, batchBytesMax: 1, patienceMs: 100, now: () => nowMs });
  using _unstall = { [Symbol.dispose]: stall.resolve };

  let accepted = 0;
  let response = await bank.offer(opening(0));
  while (response.ok && ++accepted < 20) response = await bank.offer(opening(accepted));
  expect([response.status, response.headers.get("Retry-After")]).toEqual([429, "1"]);
  const request = new Request("http://localhost", { method: "POST", body: JSON.stringify(opening(99)) });
  const refused = bank.warehouse.intake.take({ source: "db", receivedMs: nowMs, snapshot: null }, request);
  await expect(refused).rejects.toBeInstanceOf(Overloaded);

  for (const lag_seconds of [1, 2]) {
    nowMs += 1000;
    expect(await bank.get("/v1/status")).toMatchObject({ lag_seconds, lag_records: accepted });
  }
  expect(await bank.totals()).toEqual([0, 0]);

  stall.resolve();
  await bank.warehouse.settled();
  expect(await bank.totals()).toEqual([accepted, 10 * accepted]);
  await bank.send("db", [opening(accepted)]);
  expect(await bank.totals()).toEqual([accepted + 1, 10 * accepted + 10]);
  expect(await bank.get("/v1/status")).toMatchObject({ lag_seconds: 0, lag_records: 0 });
});

test.each(["before", "after"])(
  "a sink that fails %s storing a batch stops the warehouse, and nothing is lost",
  async (when) => {
    using folder = scratchFolder();
    const failure = new Error("the sink is gone");
    let failing = false;
    const write = async (store) => {
      if (!failing || when === "after") await store();
      if (failing) throw failure;
    };
    // With no cache, each batch asks for a checkpoint, which must not get ahead of the sink.
    await using first = await start(folder, { write, cacheBytesMax: 0 });
    await first.send("db", [opening(1), opening(2)]);
    failing = true;
    expect((await first.offer(deposit(1))).status).toBe(200);
    expect(await first.warehouse.stopped.catch((error) => error)).toBe(failure);
    expect((await first.request("/readyz")).status).toBe(503);
    expect((await first.offer(opening(3))).status).toBe(503);

    await using second = await start(folder);
    expect(await second.totals()).toEqual([2, 25]);
    await second.send("db", [deposit(2)]);
    expect(await second.totals()).toEqual([2, 30]);
  },
);

describe("at the start", () => {
  async function fill(folder, { trimmed }) {
    await using bank = await start(folder, { retentionMs: trimmed ? 1 : Infinity });
    await bank.send("db", [opening(1)]);
    const { log } = bank.warehouse.parts;
    const afterFirst = await log.end();
    await bank.send("db", [opening(2)]);
    if (trimmed) await log.release(afterFirst);
  }

  test("a lost sink is rebuilt from a whole log", async () => {
    using folder = scratchFolder();
    await fill(folder, { trimmed: false });
    await using bank = await start(folder, { file: "empty.duckdb" });
    expect(await bank.totals()).toEqual([2, 20]);
  });

  test("a lost sink is refused once the log's start is gone, and nothing is destroyed", async () => {
    using folder = scratchFolder();
    await fill(folder, { trimmed: true });
    expect(await start(folder, { file: "empty.duckdb" }).catch((error) => error)).toBeInstanceOf(
      RecoveryError,
    );

    // With the log's start gone, this works only if the state is still there.
    await using restored = await start(folder);
    await restored.send("db", [deposit(1)]);
    expect(await restored.totals()).toEqual([2, 25]);
  });

  test("tables of a later format are refused", async () => {
    using folder = scratchFolder();
    const sink = await DuckDbSink.open(join(folder.path, "tables.duckdb"), { memoryBytesMax: 2 ** 28 });
    await sink.write({ number: 1, from: {}, to: {}, memo: { format: 2 } }, []);
    await sink.close();
    expect(await start(folder).catch(String)).toContain("The tables have format 2");
  });

  test("tables that hold more than the log are refused", async () => {
    using folder = scratchFolder();
    await fill(folder, { trimmed: false });
    rmSync(join(folder.path, "log"), { recursive: true });
    expect(await start(folder).catch((error) => error)).toBeInstanceOf(RecoveryError);
  });
});
