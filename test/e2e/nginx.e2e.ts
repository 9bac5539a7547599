import { afterAll, expect, test } from "bun:test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { installed } from "../../infra/stack/cache.ts";
import { nginxPackage } from "../../infra/stack/nginx.ts";
import { debianLibraries } from "../../infra/stack/registries.ts";
import { checked } from "../support/openapi.ts";
import { ROOT, runFreshet, startProcess } from "../support/process.ts";
import { insert, line, order, page } from "../support/records.ts";
import { apiOver, scratchFolder } from "../support/warehouse.ts";
import { launchBrowser, shows } from "./support/browser.ts";
import { freePort } from "./support/services.ts";

/** The recipe as it ships, but for Freshet's port. */
async function startNginx(folder, freshetUrl) {
  const [home, port] = [await installed(nginxPackage), await freePort()];
  const recipe = readFileSync(join(ROOT, "infra/nginx.conf"), "utf8");
  const scratches = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (use) => `${use}_temp_path ${use};`,
  );
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; error_log stderr notice; events {}
     http { access_log off; ${scratches.join(" ")}
       server { listen 127.0.0.1:${port}; ${recipe.replace("http://127.0.0.1:4700", freshetUrl)} } }`,
  );
  const env = debianLibraries(home);
  const child = spawn(join(home, "usr/sbin/nginx"), ["-p", folder, "-c", "nginx.conf"], { env });
  const exited = once(child, "close");
  // It has bound its port by the time that it logs anything but an error.
  expect(String(await once(child.stderr, "data"))).toContain("[notice]");
  child.stderr.resume();
  return { url: `http://127.0.0.1:${port}/freshet`, stop: () => child.kill() && exited };
}

const open = await launchBrowser();
const scratch = scratchFolder();
const settings = { FRESHET_DATA_DIR: join(scratch.path, "data") };
const server = await startProcess(settings);
const nginx = await startNginx(scratch.path, server.url);
afterAll(async () => {
  await Promise.all([nginx.stop(), server.stop()]);
  scratch[Symbol.dispose]();
});

const tokenless = await fetch(`${nginx.url}/v1/meta`);
const token = (
  await runFreshet(["token", "create", "all", "--scope", "admin"], settings).exited
).stdout.trim();
const request = (path, init = {}) =>
  fetch(nginx.url + path, { ...init, headers: { Authorization: token, ...init.headers } });
const shop = apiOver(await checked(request, token));

test("it is refused until a token exists, and then needs one", async () => {
  expect([tokenless.status, (await fetch(`${nginx.url}/v1/meta`)).status]).toEqual([403, 401]);
  const ownPage = { Authorization: `Basic ${btoa(`me:${token}`)}`, Origin: new URL(nginx.url).origin };
  expect((await shop.post("/v1/query", '{"measures": ["orders.count"]}', ownPage)).status).toBe(200);
});

test("a body may be larger than nginx's own limit", async () => {
  const records = Array.from({ length: 3 }, (_, at) => ({ ...page(`d${at}`), padding: "x".repeat(2 ** 20) }));
  expect((await shop.send("applog", records)).accepted).toBe(3);
});

test("the dashboard shows a new order with no reload", async () => {
  const sell = (id, amount) => {
    const create_time = new Date().toISOString();
    return shop.send("cdc", [
      insert("order_info", order(id, { total_amount: amount, create_time })),
      insert("order_detail", line(id, id, { sku_id: id, split_total_amount: amount, create_time })),
      insert("sku_info", { id, sku_name: `Item ${id}` }),
    ]);
  };
  await sell(1, 100);
  await using tab = await open(`${nginx.url}/`);
  await tab.page.locator("input[type=password]").fill(token);
  await tab.page.keyboard.press("Enter");
  await shows(tab.page, "Item 1");
  await sell(2, 200);
  await shows(tab.page, "Item 2");
});

test("the reference loads nothing from elsewhere, and its requests keep the prefix", async () => {
  await using tab = await open(`${nginx.url}/`, { httpCredentials: { username: "me", password: token } });
  await tab.page.goto(`${nginx.url}/docs`);
  await tab.page.locator('[data-path="/v1/bi/overview"]').click();
  await tab.press("Try it out");
  const [response] = await Promise.all([
    tab.page.waitForResponse(`${nginx.url}/v1/bi/overview`),
    tab.press("Execute"),
  ]);
  expect((await response.json()).data).toHaveLength(1);
});
