// The whole program on Elasticsearch.
import { expect, test } from "bun:test";
import { differences } from "../exactness/comparison.ts";
import { inBatches, settle, withRepeats } from "../exactness/delivery.ts";
import { DIALECTS } from "../exactness/dialects.ts";
import { randomFrom } from "../exactness/random.ts";
import { randomShop } from "../exactness/shop.ts";
import { Senders } from "../faults/senders.ts";
import { RUNTIMES, runFreshet, startProcess } from "../support/process.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";
import { eventually, namespaceIn } from "./support/elasticsearch.ts";
import { freePort, service } from "./support/services.ts";

test("a server that is down at the start is named, with its setting and without its password", async () => {
  using folder = scratchFolder();
  const address = `127.0.0.1:${await freePort()}`;
  const { code, stderr } = await runFreshet(["serve"], {
    FRESHET_DATA_DIR: folder.path,
    FRESHET_SINK: "elasticsearch",
    FRESHET_SINK_URL: `http://elastic:hunter2@${address}`,
  }).exited;
  expect(code).toBe(1);
  expect(stderr).toContain(`Cannot use Elasticsearch at ${address} (FRESHET_SINK_URL)`);
  expect(stderr).not.toContain("hunter2");
});

test("SQL is refused with the reason", async () => {
  await using cluster = namespaceIn((await service("elasticsearch")).url);
  await using shop = await openWarehouse(cluster.settings);
  const { error } = await (await shop.post("/v1/sql", JSON.stringify({ sql: "SELECT 1" }))).json();
  expect(error.code).toBe("sql_unsupported");
});

test("answers equal batch SQL after the server is killed under load, and then Freshet, which goes on under Deno", async () => {
  const server = await service("elasticsearch");
  await using cluster = namespaceIn(server.url);
  using folder = scratchFolder();
  const settings = { ...cluster.settings, FRESHET_DATA_DIR: folder.path };
  const random = randomFrom(1);
  const shop = randomShop(random, DIALECTS[0], 2);
  const batches = inBatches(random, withRepeats(random, random.shuffle(shop.parcels), 0.1), 60);
  const senders = new Senders();
  const third = Math.floor(batches.length / 3);
  const send = (freshet, count) => {
    senders.waiting.push(...batches.splice(0, count).map((batch) => ({ ...batch, waits: false })));
    return senders.sendTo(freshet);
  };

  await using first = await startProcess(settings);
  await send(first, 2);
  await settle(first);
  await send(first, third);
  await server.kill();
  const sending = send(first, third);
  const asked = await first.request("/v1/bi/overview");
  expect([asked.status, (await asked.json()).error.message]).toEqual([
    503,
    expect.stringContaining("is down"),
  ]);
  expect(JSON.stringify(await first.get("/v1/status"))).toContain("(FRESHET_SINK_URL) is down");
  await server.start();
  await sending;
  await eventually(async () => (await first.request("/v1/bi/overview")).ok);
  await settle(first);

  await send(first, 5);
  expect((await first.stop("SIGKILL")).code).toBeNull();
  await using second = await startProcess(settings, { runtime: RUNTIMES.deno });
  await send(second, batches.length);
  await settle(second);
  expect(await differences(second, shop, random)).toEqual([]);
  expect((await second.stop()).code).toBe(0);
});
