import { describe, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Hono } from "hono";
import { Gate } from "../../api/http/access/gate.ts";
import { Tokens } from "../../api/http/access/tokens.ts";
import { endpoint, operationsOf, SCOPES, UNDESCRIBED } from "../../api/http/endpoint.ts";
import { readSettings } from "../../api/settings/settings.ts";
import { SqliteControl } from "../../modules/control/mod.ts";
import { runFreshet, startProcess } from "../support/process.ts";
import { page } from "../support/records.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";

const bearer = (token) => ({ Authorization: `Bearer ${token}` });
const basic = (pair) => ({ Authorization: `Basic ${btoa(pair)}` });
const ELSEWHERE = { Origin: "http://elsewhere.test" };
const LINK = { "Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate" };
const APPLOG = `/applog?param=${encodeURIComponent(JSON.stringify(page("d")))}`;

async function openShop(settings = {}) {
  const shop = await openWarehouse(settings);
  const asOwner = (method, path, body) =>
    shop.request(path, { method, body: JSON.stringify(body), headers: bearer(shop.freshet.localToken) });
  return {
    ...shop,
    asOwner,
    status: async (path, headers = {}, method = "GET") =>
      (await shop.request(path, { method, headers })).status,
    create: async (name, ...scopes) =>
      (await (await asOwner("POST", "/v1/tokens", { name, scopes })).json()).data.token,
  };
}

test("with no token, another origin, another Host and a proxy are refused", async () => {
  await using shop = await openShop();
  expect(await shop.get("/v1/whoami")).toEqual({ name: null, scopes: SCOPES });
  expect(await shop.status("/v1/meta", { Origin: "http://localhost" })).toBe(200);
  expect(await shop.status("/v1/meta", LINK)).toBe(200);
  const refused = [
    ELSEWHERE,
    { Origin: "http://localhost:8080" },
    { Origin: "null" },
    { ...LINK, "Sec-Fetch-Mode": "no-cors" },
    { Forwarded: "for=192.0.2.1" },
    { "X-Forwarded-For": "192.0.2.1" },
    { "X-Forwarded-Prefix": "" },
  ];
  for (const headers of refused)
    for (const path of ["/", "/v1/meta"])
      expect([headers, await shop.status(path, headers)]).toEqual([headers, 403]);
  expect(await shop.status("http://elsewhere.test/v1/meta")).toBe(403);
  expect(await shop.status(APPLOG, LINK)).toBe(403);
  expect(await shop.status("/v1/tokens", ELSEWHERE, "POST")).toBe(403);
  expect(
    await shop.status("/v1/query", { ...ELSEWHERE, "Access-Control-Request-Method": "POST" }, "OPTIONS"),
  ).toBe(403);
});

describe("once a token exists", () => {
  test("every route but health and the dashboard's files needs one with its scope", async () => {
    await using shop = await openShop();
    const tokens = {};
    for (const scope of ["ingest", "read", "risk", "sql"]) tokens[scope] = await shop.create(scope, scope);
    const operations = operationsOf(shop.freshet.app);
    const free = operations.filter((it) => it.endpoint.scope === "public");
    expect(
      free.filter(({ method, path }) => method !== "GET" || !/^\/(healthz|readyz|assets\/.+|)$/.test(path)),
    ).toEqual([]);
    for (const path of ["/", "/healthz", "/readyz"]) expect(await shop.status(path)).toBe(200);

    for (const operation of operations.filter((it) => !free.includes(it))) {
      const { method, endpoint } = operation;
      const path = operation.path.replaceAll(/\{\w+\}/g, "1");
      expect([
        path,
        await shop.status(path, {}, method),
        await shop.status(path, bearer("x"), method),
      ]).toEqual([path, 401, 401]);
      for (const [scope, token] of Object.entries(tokens)) {
        const isRefused = (await shop.status(path, bearer(token), method)) === 403;
        expect([path, scope, isRefused]).toEqual([path, scope, ![scope, "any"].includes(endpoint.scope)]);
      }
    }
  });

  test("raw records and dead letters are for admin alone", async () => {
    await using shop = await openShop();
    await shop.send("applog", [page("a"), "a-raw-record"]);
    const others = bearer(await shop.create("others", "ingest", "read", "risk", "sql"));
    const text = async (path, headers) => (await shop.request(path, { headers })).text();
    expect(await text("/v1/dead-letters", bearer(await shop.create("root", "admin")))).toContain(
      "a-raw-record",
    );
    expect(await text("/v1/dead-letters", others)).toContain("insufficient_scope");
    for (const path of ["/v1/dead-letters/reasons", "/v1/routes", "/v1/tokens"])
      expect(await shop.status(path, others)).toBe(403);
    for (const path of ["/v1/status", "/v1/catalog", "/metrics"])
      expect(await text(path, others)).not.toContain("a-raw-record");
  });

  test("it comes as Bearer, Basic or bare, through any proxy, and only a person is prompted for it", async () => {
    await using shop = await openShop({ FRESHET_ADMIN_TOKEN: "s3cret" });
    const token = await shop.create("wall", "read");
    for (const given of [
      bearer(token),
      { Authorization: token },
      basic(`excel:${token}`),
      basic(`${token}:`),
    ]) {
      const headers = { ...given, "X-Forwarded-For": "192.0.2.1" };
      const reply = await shop.request("http://shop.test/v1/whoami", { headers });
      expect((await reply.json()).data).toEqual({ name: "wall", scopes: ["read"] });
    }
    expect(await shop.status("/v1/tokens", bearer("s3cret"))).toBe(200);
    const challenge = async (headers) =>
      (await shop.request("/v1/meta", { headers })).headers.get("WWW-Authenticate");
    expect(await challenge({})).toBe('Basic realm="Freshet"');
    expect(await challenge({ "X-Requested-With": "fetch" })).toBe("Bearer");
    expect(await challenge({ "Sec-Fetch-Dest": "empty" })).toBe("Bearer");
  });

  test("another site's page may use a token that it holds, but not the Basic that a browser remembers", async () => {
    await using shop = await openShop();
    const token = await shop.create("root", "admin");
    const remembered = basic(`me:${token}`);
    expect(await shop.status("/v1/tokens/reset", { ...remembered, ...ELSEWHERE }, "POST")).toBe(403);
    expect(await shop.status(APPLOG, { ...remembered, ...LINK })).toBe(403);
    const overPlainHttp = { ...remembered, "User-Agent": "Mozilla/5.0" };
    expect(await shop.status(APPLOG, overPlainHttp)).toBe(403);
    expect(await shop.status(APPLOG, overPlainHttp, "HEAD")).toBe(403);
    expect(await shop.status("/v1/meta", overPlainHttp)).toBe(200);
    expect(await shop.status(APPLOG, { ...remembered, "User-Agent": "curl/8" })).toBe(200);
    expect(await shop.status("/v1/meta", { ...remembered, ...LINK })).toBe(200);
    expect(await shop.status("/v1/meta", { ...remembered, Origin: "https://localhost" })).toBe(200);

    const asking = {
      "Access-Control-Request-Method": "POST",
      "Access-Control-Request-Headers": "authorization",
    };
    const preflight = await shop.request("/v1/query", {
      method: "OPTIONS",
      headers: { ...ELSEWHERE, ...asking },
    });
    expect(preflight.headers.get("Access-Control-Allow-Headers")).toBe("authorization");
    for (const [given, status] of [
      [token, 200],
      ["wrong", 401],
    ]) {
      const reply = await shop.request("/v1/meta", { headers: { ...ELSEWHERE, ...bearer(given) } });
      const allowed = ["Origin", "Credentials"].map((name) =>
        reply.headers.get(`Access-Control-Allow-${name}`),
      );
      expect([reply.status, ...allowed]).toEqual([status, "*", null]);
    }
  });

  test("revoking ends its streams, and revoking the last opens nothing until a reset", async () => {
    await using shop = await openShop();
    const follow = (headers) => shop.post("/v1/live", JSON.stringify({ paths: ["/v1/status"] }), headers);
    const tokenless = await follow({});
    const wall = bearer(await shop.create("wall", "read"));
    await tokenless.text();
    const stream = await follow(wall);
    expect(stream.status).toBe(200);
    await shop.asOwner("DELETE", "/v1/tokens/wall");
    await stream.text();
    expect([await shop.status("/v1/meta", wall), await shop.status("/v1/meta")]).toEqual([401, 401]);
    await shop.asOwner("POST", "/v1/tokens/reset");
    expect([await shop.status("/v1/meta"), await shop.status("/v1/meta", ELSEWHERE)]).toEqual([200, 403]);
  });

  test("a route that does not describe itself is for admin, and Freshet has none", async () => {
    await using shop = await openShop({ FRESHET_MYSQL_URL: "mysql://nobody@127.0.0.1:1/shop" });
    const undescribed = (app) =>
      operationsOf(app).flatMap((it) => (it.endpoint === UNDESCRIBED ? it.path : []));
    expect(undescribed(shop.freshet.app)).toEqual([]);

    const tokens = await Tokens.open(new SqliteControl(":memory:").shelf("tokens"), "s3cret");
    const [, reader] = await tokens.create("wall", ["read"], 0);
    const reply = (context) => context.text("");
    const careless = new Hono().onError((error, context) => context.text("", error.status));
    careless.use(new Gate(careless, tokens, []).guard);
    careless
      .get("/a", reply)
      .all("/b", reply)
      .get("/c", endpoint({ scope: "read" }), reply);
    expect(undescribed(careless)).toEqual(["/a", "/b"]);
    const statuses = (token) =>
      Promise.all(
        ["/a", "/b", "/c"].map(
          async (path) => (await careless.request(path, { headers: bearer(token) })).status,
        ),
      );
    expect([await statuses(reader), await statuses("s3cret")]).toEqual([
      [403, 403, 200],
      [200, 200, 200],
    ]);
  });
});

test.each([{}, { FRESHET_ADMIN_TOKEN: "s3cret" }])(
  "a setting opens routes by name, and no others: %o",
  async (more) => {
    await using shop = await openShop({ FRESHET_OPEN: "applog,publisher", ...more });
    expect(await shop.status(APPLOG, ELSEWHERE)).toBe(200);
    const old = await shop.request("/dauRealtime?td=2024-03-05", { headers: ELSEWHERE });
    expect([old.status, old.headers.get("Access-Control-Allow-Origin")]).toEqual([200, "*"]);
    for (const path of ["/metrics", "/v1/bi/overview"])
      expect(await shop.status(path, ELSEWHERE)).toBeOneOf([401, 403]);
    expect(() => readSettings({ FRESHET_OPEN: "query" })).toThrow("FRESHET_OPEN must list any of applog");
  },
);

test("a request for a token that cannot be met says why", async () => {
  await using shop = await openShop();
  await shop.create("wall", "read");
  const problem = async (...request) => (await (await shop.asOwner(...request)).json()).error.message;
  expect(await problem("POST", "/v1/tokens", { name: "wall", scopes: ["sql"] })).toStartWith(
    "There is a token wall",
  );
  expect(await problem("POST", "/v1/tokens", { name: "a", scopes: ["reed"] })).toContain(
    "Did you mean read?",
  );
  expect(await problem("POST", "/v1/tokens", { name: "a/b", scopes: ["read"] })).toContain(
    "up to 64 letters",
  );
  expect(await problem("DELETE", "/v1/tokens/wal")).toContain("Did you mean wall?");
});

test("the command works with and without the server, and no secret is stored or logged", async () => {
  using folder = scratchFolder();
  const settings = { FRESHET_DATA_DIR: folder.path, FRESHET_LOG_LEVEL: "debug" };
  const command = (...args) => runFreshet(["token", ...args], settings).exited;
  const created = await command("create", "wall", "--scope", "read,risk");
  const token = created.stdout.trim();
  expect(created.stderr).toContain("This is the first token");

  await using server = await startProcess(settings);
  const status = async () => (await server.request("/v1/meta", { headers: bearer(token) })).status;
  expect(await status()).toBe(200);
  await command("revoke", "wall");
  expect(await status()).toBe(401);
  const listed = await command("list");
  expect(listed.stdout).toMatch(/wall.*read,risk.*true/);

  const { stdout, stderr } = await server.stop();
  const files = readdirSync(folder.path, { recursive: true, withFileTypes: true }).filter((it) =>
    it.isFile(),
  );
  const stored = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1"));
  expect(
    [stdout, stderr, created.stderr, listed.stdout, ...stored].some((text) => text.includes(token)),
  ).toBe(false);
});
