import { afterAll, expect, test } from "bun:test";
import { listen } from "../../api/host.ts";
import { times } from "../exactness/random.ts";
import { page } from "../support/records.ts";
import { openWarehouse } from "../support/warehouse.ts";

const ROWS = 20_000;
const PATH = "/v1/query?dimensions=page_views.page_id&ungrouped=true&format=";

async function filled() {
  const shop = await openWarehouse();
  await shop.send(
    "applog",
    times(ROWS, (at) => page(`m${at}`, undefined, { page_id: `${at}`.padEnd(400, "x") })),
  );
  return shop;
}
const shop = await filled();
afterAll(() => shop[Symbol.asyncDispose]());
const start = (format, { freshet } = shop) => freshet.app.request(PATH + format);

test("an export waits for its reader, and has the rows of its start while more come", async () => {
  const response = await start("ndjson");
  await shop.send("applog", [page("later", undefined, { page_id: "later" })]);
  await shop.freshet.warehouse.parts.sink.sync();
  const ids = (await response.text())
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line)["page_views.page_id"]);
  expect([ids.length, new Set(ids).size, ids.includes("later")]).toEqual([ROWS, ROWS, false]);
});

test("a fifth large export is turned away, until one's reader leaves", async () => {
  const running = await Promise.all(times(4, () => start("csv")));
  expect((await start("csv")).status).toBe(429);
  expect((await start("csv&limit=5")).status).toBe(200);
  await Promise.all(running.map(({ body }) => body.cancel()));
  await shop.bi("overview");
  expect(await (await start("csv")).text()).toContain("19999xxx");
});

test("an export that fails midway breaks its connection, and ends in a line that is not CSV", async () => {
  const failing = await filled();
  const [own, relayed] = await Promise.all([start("csv", failing), start("csv", failing)]);
  await failing[Symbol.asyncDispose]();
  let last = "";
  const read = async () => {
    for await (const bytes of own.body) last = new TextDecoder().decode(bytes);
  };
  await expect(read()).rejects.toThrow("closed");
  expect(last).toBe('"This export failed, and is incomplete');

  const server = listen("127.0.0.1", 0, () => relayed);
  await expect(
    fetch(`http://127.0.0.1:${server.port}`).then((response) => response.text()),
  ).rejects.toThrow();
  await server.stop();
});
