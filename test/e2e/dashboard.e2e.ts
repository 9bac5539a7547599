import { afterAll, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Redis } from "ioredis";
import { RUNTIMES, startProcess } from "../support/process.ts";
import { insert, line, order } from "../support/records.ts";
import { scratchFolder } from "../support/warehouse.ts";
import { launchBrowser, shows } from "./support/browser.ts";
import { freePort, freshNamespace, privateService } from "./support/services.ts";

const MARKUP = "<img src=x onerror=document.title='hacked'>";
const FORMULA = "=1+1";

const open = await launchBrowser();
const scratch = scratchFolder();
afterAll(() => scratch[Symbol.dispose]());

/** A zone in which it is about noon, so that no test meets midnight. */
const hoursEast = 12 - new Date().getUTCHours();
const FRESHET_TIMEZONE = `Etc/GMT${hoursEast > 0 ? "-" : "+"}${Math.abs(hoursEast)}`;
const start = (name, settings, options) =>
  startProcess({ FRESHET_DATA_DIR: join(scratch.path, name), FRESHET_TIMEZONE, ...settings }, options);
const hoursAgo = (hours) => new Date(Date.now() - hours * 3_600_000).toISOString();
const run = (command) => Bun.$`bash -c ${command}`.env({ PATH: process.env.PATH }).text();

function sale(id, amount, { hours = 0, sku_id = 1, sku_name = MARKUP } = {}) {
  const create_time = hoursAgo(hours);
  return [
    insert("order_info", order(id, { total_amount: amount, create_time })),
    insert("order_detail", line(id, id, { sku_id, sku_name, split_total_amount: amount, create_time })),
  ];
}

const shop = await start("shop");
afterAll(() => shop.stop());
await shop.send("cdc", [
  insert("base_region", { id: 1, region_name: "East" }),
  insert("base_province", { id: 1, name: "Anhui", region_id: 1 }),
  insert("sku_info", { id: 1, sku_name: MARKUP }),
  insert("sku_info", { id: 2, sku_name: FORMULA }),
  ...sale(1, 100),
  ...sale(2, 20, { sku_id: 2, sku_name: FORMULA }),
  // Yesterday: one before this time of day, and one after.
  ...sale(3, 80, { hours: 26 }),
  ...sale(4, 1000, { hours: 22 }),
  insert("payment_info", {
    id: 1,
    order_id: 1,
    total_amount: 100,
    payment_status: "1602",
    create_time: hoursAgo(0),
  }),
  ...[1, 2].map((id) =>
    insert("complaint_info", { id, user_id: 7, order_id: id, reason: MARKUP, create_time: hoursAgo(0) }),
  ),
]);

test("Today compares with the same time yesterday, and shows a new order in place", async () => {
  await using tab = await open(`${shop.url}/`);
  const { page, card, press } = tab;
  for (const text of ["120.00", "↑ 50.0%"]) await shows(card("Ordered amount"), text);
  await shows(card("Paid amount"), "100.00");
  await shows(card("Refund amount"), "0.00");
  for (const name of [MARKUP, FORMULA]) await shows(card("Best sellers"), name);
  await page.locator("canvas").waitFor();

  await page.evaluate(() => {
    window.before = [...document.querySelectorAll(".card, canvas, .ranking li")];
  });
  await shop.send("cdc", sale(5, 1234.5));
  await shows(card("Ordered amount"), "1,354.50");
  await shows(card("Orders"), "3");
  await shows(card("Best sellers"), "1,334.50");
  expect(await page.evaluate(() => window.before.every((element) => element.isConnected))).toBe(true);

  await press("Yesterday");
  await shows(card("Ordered amount"), "1,080.00");
  expect(await page.locator("main img").count()).toBe(0);
});

test("Explore builds a query, drills to its rows, and hands it on", async () => {
  await using tab = await open(`${shop.url}/#/explore`);
  const { page, card, press, follow } = tab;
  const results = card("Order lines");
  await page.getByLabel("Period").selectOption("");
  await page.getByLabel("Grain").selectOption("");
  await page.getByLabel("Add a dimension").selectOption({ label: "Region" });
  await follow("↓ Province");
  await shows(results, "Anhui");
  await shows(page, "Region = East");

  await page.getByLabel("Add a dimension").selectOption({ label: "SKU name" });
  await shows(page.locator("figcaption"), MARKUP);
  await page.locator("canvas").hover();
  await shows(page.locator(".tooltip"), MARKUP);
  expect(await page.locator("main img").count()).toBe(0);

  await page.getByLabel("Add a filter").selectOption({ label: "SKU name" });
  await page.getByLabel("Operator").selectOption("notEquals");
  await page.getByLabel("Value").fill(MARKUP);
  await press("Apply");
  const [download] = await Promise.all([page.waitForEvent("download"), press("CSV")]);
  expect(readFileSync(await download.path(), "utf8")).toEndWith("\r\nAnhui,'=1+1,20.00\r\n");

  await press("Copy as curl");
  const { data } = JSON.parse(await run(`${await results.locator("pre").textContent()} -s`));
  expect(data.map(Object.values)).toEqual([["Anhui", FORMULA, 20]]);
  await press("Plan");
  await results.getByText(/^SELECT/).waitFor();

  await page.reload();
  await follow("Rows");
  await page.getByRole("columnheader", { name: "Line ID" }).waitFor();
  expect(await results.locator("tbody tr").count()).toBe(1);

  await page.goto(`${shop.url}/#/explore?query={`);
  await page.getByText("This link cannot be shown").waitFor();
  await follow("Explore");
  await results.waitFor();
});

test("Risk shows the evidence, takes a threshold, and lists and clears by hand", async () => {
  await using tab = await open(`${shop.url}/#/risk?list=complaints`);
  const { page, card, press, follow } = tab;
  const isBlacklisted = async () => (await shop.get("/v1/risk/users/7")).blacklisted;
  await follow("7");
  await card("User 7").getByText("Complaints").click();
  await shows(card("User 7"), MARKUP);

  await page.getByLabel("Reason").fill(FORMULA);
  for (const [button, verdict] of [
    ["Blacklist this user", "Blacklisted"],
    ["Clear this user", "Not blacklisted"],
    ["Blacklist this user", "Blacklisted"],
  ]) {
    await press(button);
    await shows(card("User 7"), verdict);
    expect(await isBlacklisted()).toBe(verdict === "Blacklisted");
  }
  await shows(card("Decisions"), FORMULA);

  await page.getByLabel("At least").fill("3");
  await press("Save");
  await shows(card("Complaints"), "Nobody is on this list");
  await press("Restore the default");
  await shows(card("Complaints"), "7");
});

test("Pipeline shows rates, waiting joins, dead letters, checks and lineage", async () => {
  await using tab = await open(`${shop.url}/#/pipeline`);
  const { page, card } = tab;
  await shows(card("Quality checks"), "Lines have orders");
  const node = (name) => page.locator(".graph a").filter({ has: page.getByText(name, { exact: true }) });
  await node("order_detail").click();
  await node("dwd_traffic_page_view").waitFor({ state: "detached" });
  await shop.send("cdc", [
    insert("order_detail", line(9, 404)),
    insert("order_info", order(9, { total_amount: MARKUP })),
  ]);
  await node("order_detail").getByText(/\/s$/).waitFor();
  await shows(node("dws_trade_order_line"), "1 wait");
  await card("Dead letters").getByText(MARKUP).waitFor();
});

test("every page fits a phone, in Chinese and in the dark", async () => {
  await using tab = await open(`${shop.url}/`, {
    viewport: { width: 360, height: 740 },
    locale: "zh-CN",
    colorScheme: "dark",
  });
  const { page, card, press, follow } = tab;
  const look = () =>
    page.evaluate(() => [
      document.documentElement.dataset.theme,
      document.documentElement.scrollWidth <= innerWidth,
    ]);
  for (const [link, title] of Object.entries({
    探索: "订单明细",
    风控: "黑名单",
    数据链路: "数据血缘",
    今日: "分时趋势",
  })) {
    await follow(link);
    await card(title).locator(".loaded:not(.skeleton)").waitFor();
    expect(await look()).toEqual(["dark", true]);
  }
  await press("浅色主题");
  await press("EN");
  await page.reload();
  await card("Hour by hour").waitFor();
  expect(await look()).toEqual(["light", true]);
});

test("on Deno, an empty warehouse says what to send, and a lost connection shows and mends", async () => {
  const FRESHET_PORT = `${await freePort()}`;
  const restart = () => start("empty", { FRESHET_PORT }, { runtime: RUNTIMES.deno });
  await using first = await restart();
  await using tab = await open(`${first.url}/`);
  const { page, card } = tab;
  await run(await page.locator("pre").first().textContent());
  await shows(card("Ordered amount"), "19.90");

  // A stream that was cut, and not ended, would reject.
  const stream = (
    await fetch(`${first.url}/v1/live`, { method: "POST", body: '{"paths": ["/v1/status"]}' })
  ).text();
  expect((await first.stop()).code).toBe(0);
  expect(await stream).toStartWith("data: ");
  await page.getByText("Connection lost").waitFor();
  await shows(card("Ordered amount"), "19.90");

  await using second = await restart();
  await second.send("cdc", sale(1, 0.1));
  await shows(card("Ordered amount"), "20.00");
  expect(await page.getByText("Connection lost").count()).toBe(0);
  await page.locator("canvas").first().waitFor();
});

test("another model gets its own home behind a path prefix, and asks for a token until it is revoked", async () => {
  const FRESHET_ADMIN_TOKEN = "a-token-that-is-long-enough";
  await using server = await start("northwind", {
    FRESHET_MODEL: "examples/northwind.ts",
    FRESHET_ADMIN_TOKEN,
  });
  const admin = (path, init) =>
    fetch(server.url + path, { ...init, headers: { Authorization: `Bearer ${FRESHET_ADMIN_TOKEN}` } });
  for (const table of ["orders", "order_details"])
    await admin(`/v1/ingest/northwind/${table}?wait=true`, {
      method: "POST",
      body: Bun.file(`examples/northwind/${table}.csv`),
    });
  const made = await admin("/v1/tokens", {
    method: "POST",
    body: JSON.stringify({ name: "wall", scopes: ["read"] }),
  });
  const counted = await admin("/v1/query?measures=sales.count");
  const [{ token }, [row]] = [(await made.json()).data, (await counted.json()).data];
  await using proxy = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: (request) =>
      fetch(server.url + request.url.replace(/.*?\/shop\//, "/"), {
        method: request.method,
        headers: request.headers,
        body: request.body,
        signal: request.signal,
        decompress: false,
      }),
  });

  await using tab = await open(`${proxy.url}shop/`);
  const { page, card, press, follow } = tab;
  await page.getByLabel("Token").fill("wrong");
  await press("Sign in");
  await shows(page, "This token is unknown or revoked");
  await page.getByLabel("Token").fill(token);
  await press("Sign in");
  await shows(card("Sales"), `${row["sales.count"]}`);
  await card("Sales").locator("canvas").waitFor();
  expect(await page.locator("nav a").allTextContents()).toEqual(["Overview", "Explore", "Pipeline"]);
  await follow("Open in Explore");
  await press("Copy as curl");
  expect(await page.locator("pre").textContent()).toContain("Bearer $FRESHET_TOKEN");

  await admin("/v1/tokens/wall", { method: "DELETE" });
  await page.getByLabel("Token").waitFor();
  expect(await page.locator("table").count()).toBe(0);
});

test("a model's own reports show, and so does a change of the model", async () => {
  const settings = { FRESHET_MODEL: "examples/rides.ts", FRESHET_PORT: `${await freePort()}` };
  await using before = await start("rides", settings);
  await before.send("app", [{ ts: Date.now(), dropoff: { ride_id: 1, driver_id: 1 } }]);
  await before.send("db", [
    insert("drivers", { id: 1, city: "Porto" }),
    insert("fares", { ride_id: 1, amount: 12.5 }),
  ]);
  await using tab = await open(`${before.url}/`);
  await shows(tab.card("City"), "12.50");
  await shows(tab.card("Top cities"), "Porto");

  await before.stop();
  await using _after = await start("rides", {
    ...settings,
    FRESHET_DATABASES: "another",
    FRESHET_REBUILD: "manual",
  });
  await tab.page.getByText("these figures still follow the old one").waitFor();
});

test("banners tell of a failing check, a server that is down, and a rebuild", async () => {
  const redis = await privateService("redis");
  await using _server = { [Symbol.asyncDispose]: redis.stop };
  const settings = {
    FRESHET_MODEL: "test/e2e/support/impatient-model.ts",
    FRESHET_REDIS_URL: redis.url,
    FRESHET_NAMESPACE: freshNamespace(),
    FRESHET_REBUILD: "manual",
    FRESHET_PORT: `${await freePort()}`,
  };
  await using own = await start("banners", settings);
  await own.send("db", [insert("visit", { id: 1 })]);
  await using tab = await open(`${own.url}/`);
  await shows(tab.page, "Quality checks that fail: Visits have cities");

  const rebuild = () => fetch(`${own.url}/v1/rebuild`, { method: "POST" });
  await redis.kill();
  await shows(tab.page, "Interrupted");
  await tab.page.getByText(/^Redis at .* is down/).waitFor();
  await rebuild();
  await tab.page.getByText("The rebuild has failed").waitFor();

  await redis.start();
  await shows(tab.page, "Live");
  const client = new Redis(redis.url);
  using _client = { [Symbol.dispose]: () => client.disconnect() };
  await client.call("CLIENT", "PAUSE", 60_000, "WRITE");
  await rebuild();
  await tab.page.getByText("Rebuilding: ").waitFor();
  await client.call("CLIENT", "UNPAUSE");
  await tab.page.getByText(/rebuild/i).waitFor({ state: "detached" });
});
