import { expect, setSystemTime, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { RUNTIMES, runFreshet, startProcess } from "../../support/process.ts";
import { DAY, page } from "../../support/records.ts";
import { openWarehouse, scratchFolder } from "../../support/warehouse.ts";
import { eventually, follow, openDatabase, SALE } from "../mysql/support.ts";
import { relayTo } from "../support/relay.ts";
import { service } from "../support/services.ts";

const server = await service("mariadb");
const fresh = (setUp = "DO 0") => openDatabase(server.url, setUp);
const open = (url, more = {}) =>
  openWarehouse({
    FRESHET_CONTROL_URL: url,
    FRESHET_ADMIN_TOKEN: "boss",
    FRESHET_LOG_LEVEL: "silent",
    ...more,
  });

/** The API as the holder of a token sees it. */
function by(secret, { request }) {
  const call = (method) => (path, body) =>
    request(path, { method, body: JSON.stringify(body), headers: { Authorization: secret } });
  const data = async (reply) => (await (await reply).json()).data;
  return {
    post: call("POST"),
    put: call("PUT"),
    delete: call("DELETE"),
    get: (path) => data(call("GET")(path)),
    servers: async () => (await (await call("GET")("/v1/status")).json()).servers,
    knocks: async () => (await call("GET")("/v1/whoami")).status,
    token: async (name) => (await data(call("POST")("/v1/tokens", { name, scopes: ["admin"] })))?.token,
  };
}
const boss = (shop) => by("boss", shop);
const listed = async (shop) =>
  (await boss(shop).get("/v1/risk/blacklist")).map(({ user_id }) => user_id).sort();

test.concurrent("tokens, rules and rulings hold on every process, on Bun and Deno", async () => {
  await using database = await fresh();
  using folder = scratchFolder();
  await using one = await open(database.url);
  const settings = {
    FRESHET_CONTROL_URL: database.url,
    FRESHET_DATA_DIR: folder.path,
    FRESHET_ADMIN_TOKEN: "boss",
  };
  await using two = await startProcess(settings, { runtime: RUNTIMES.deno });
  const made = (await Promise.all([one, two].map((shop) => boss(shop).token("wall")))).filter(Boolean);
  expect(made).toHaveLength(1);
  const secret = await boss(one).token("ci");
  expect([await by(secret, two).knocks(), await by(one.freshet.localToken, two).knocks()]).toEqual([
    200, 401,
  ]);
  await boss(one).delete("/v1/tokens/ci");
  await eventually(by(secret, two).knocks, (status) => status === 401);

  const rule = "/v1/risk/rules/refunds";
  await Promise.all([boss(one).put(rule, { min: 9 }), boss(two).put(rule, { window_days: 20 })]);
  for (const shop of [one, two])
    expect(await boss(shop).get(rule)).toMatchObject({ min: 9, window_days: 20 });
  await boss(two).put("/v1/risk/blacklist/7", { reason: "fraud" });
  expect(await boss(one).get("/v1/risk/users/7")).toMatchObject({ blacklisted: true });
  const struck = await Promise.all(
    [one, two].map(async (shop) => (await boss(shop).delete("/v1/risk/blacklist/7")).json()),
  );
  expect(struck.map(({ data }) => data.deleted).sort()).toEqual([false, true]);

  using backup = scratchFolder();
  expect((await runFreshet(["backup", backup.path], settings).exited).stderr).toContain("It does not cover");
  expect((await two.stop()).code).toBe(0);
});

test.concurrent("a folder's entries come along once, yield to the group's, and bring no revoked token back", async () => {
  await using database = await fresh();
  using folder = scratchFolder();
  const log = join(folder.path, "app.log");
  writeFileSync(log, "");
  const own = { FRESHET_DATA_DIR: join(folder.path, "data"), FRESHET_TAIL: `applog=${log}` };
  await using group = await open(database.url);
  await boss(group).put("/v1/risk/rules/refunds", { min: 8 });
  let secret = "";
  {
    await using alone = await open("", own);
    secret = await boss(alone).token("ci");
    await boss(alone).put("/v1/risk/rules/refunds", { min: 5 });
    for (const user of [1, 2]) await boss(alone).put(`/v1/risk/blacklist/${user}`, { reason: "fraud" });
  }
  await (await open(database.url, own))[Symbol.asyncDispose]();
  expect([await by(secret, group).knocks(), await listed(group)]).toEqual([200, ["1", "2"]]);
  await boss(group).delete("/v1/risk/blacklist/1");
  {
    await using again = await open(database.url, own);
    await boss(again).put("/v1/risk/blacklist/3", { reason: "fraud" });
    expect(await listed(again)).toEqual(["2", "3"]);
    expect(await boss(again).get("/v1/risk/rules/refunds")).toMatchObject({ min: 8 });
    expect(await boss(again).get("/v1/risk/audit")).toHaveLength(6);
  }
  expect(await database.sql("SELECT kind FROM freshet_control_entries WHERE kind LIKE 't%'")).toEqual([
    { kind: "tokens" },
  ]);

  await boss(group).delete("/v1/tokens/ci");
  await expect(open("", own)).rejects.toThrow("start once with FRESHET_CONTROL_URL=none");
  await expect(open(database.url, { ...own, FRESHET_NAMESPACE: "typo" })).rejects.toThrow(
    "namespace freshet",
  );
  await using another = await fresh();
  for (const url of [another.url, "none", ""]) {
    await using left = await open(url, own);
    expect([await by(secret, left).knocks(), await listed(left)]).toEqual([401, ["2", "3"]]);
  }
});

test.concurrent("the collector ignores the control tables beside its own, comes to rest, and outlasts their outage", async () => {
  await using database = await fresh(`${SALE}; INSERT INTO sale (id, amount) VALUES (1, 1)`);
  using relay = await relayTo(database.url);
  await using shop = await follow(database.url, { FRESHET_CONTROL_URL: relay.url });
  expect(await shop.sales()).toEqual(["1 100 null"]);
  const version = async () =>
    (await database.sql("SELECT version FROM freshet_control_namespaces"))[0].version;
  await eventually(async () => (await version()) === (await sleep(2100).then(version)));
  expect(await shop.logged("freshet_control_entries")).toEqual([]);
  expect(JSON.stringify(await shop.status())).not.toContain("freshet_control");

  relay.cut();
  await database.sql("INSERT INTO sale (id, amount) VALUES (2, 2)");
  await eventually(shop.status, ({ warnings }) => /could not be saved/.test(warnings.join()));
  await database.sql("INSERT INTO sale (id, amount) VALUES (3, 3)");
  expect(await shop.sales()).toHaveLength(3);
});

test("during an outage all goes on but changes, and known tokens work for an hour", async () => {
  await using database = await fresh();
  using relay = await relayTo(database.url);
  await using shop = await open(relay.url);
  const holder = by(await boss(shop).token("ci"), shop);
  await holder.put("/v1/risk/blacklist/7", { reason: "fraud" });
  relay.cut();
  expect(await holder.servers()).toMatchObject([{ server: "Control database", state: "down" }]);
  expect((await holder.post("/v1/ingest/applog?wait=true", page("m1"))).status).toBe(200);
  expect(await holder.get(`/v1/bi/risk/blacklist?date=${DAY}`)).toMatchObject([{ user_id: "7" }]);
  expect(await holder.get("/v1/risk/users/7")).toMatchObject({ blacklisted: true });
  const refused = await holder.delete("/v1/tokens/ci");
  expect([refused.status, (await refused.json()).error.message]).toEqual([
    503,
    expect.stringContaining("FRESHET_CONTROL_URL"),
  ]);

  const knocksAfter = (minutes) => {
    setSystemTime(Date.now() + minutes * 60_000);
    const all = [holder, by("unknown", shop), boss(shop)].map(({ knocks }) => knocks());
    return Promise.all(all).finally(() => setSystemTime());
  };
  expect([await knocksAfter(50), await knocksAfter(61)]).toEqual([
    [200, 503, 200],
    [503, 503, 200],
  ]);
  relay.mend();
  await eventually(holder.servers, ([{ state }]) => state === "up");
  expect((await holder.delete("/v1/tokens/ci")).status).toBe(200);
});
