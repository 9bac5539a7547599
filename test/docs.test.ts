import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeBlocks, readPage } from "./support/docs.ts";
import { openWarehouse, scratchFolder } from "./support/warehouse.ts";

test("the README's requests work, and its last one finds the order that it sent", async () => {
  await using shop = await openWarehouse();
  const answers = [];
  for (const [, path, body] of readPage("README.md").matchAll(
    /curl '?localhost:4700([^\s']+)'?(?: -d '([^']+)')?/g,
  )) {
    const response = await (body ? shop.post(path, body) : shop.request(path));
    expect([path, response.status]).toEqual([path, 200]);
    answers.push(await response.text());
  }
  expect(JSON.parse(answers.at(-1)).data).toMatchObject([{ "orders.count": 1, "orders.amount": 19.9 }]);
});

test("the BI page's requests work", async () => {
  await using shop = await openWarehouse();
  const requests = [
    ...readPage("docs/bi-tools.md").matchAll(/curl '?localhost:4700([^\s']+)'?(?: -d '([^']+)')?/g),
  ];
  const replies = requests.map(([, path, body]) => (body ? shop.post(path, body) : shop.request(path)));
  expect((await Promise.all(replies)).map(({ status }) => status)).toEqual([200, 200]);
});

test("the API page's queries are answered", async () => {
  await using shop = await openWarehouse();
  const queries = codeBlocks("docs/api.md", "json")
    .map((code) => JSON.parse(code))
    .filter((json) => json.measures);
  expect(await Promise.all(queries.map(shop.query))).toEqual([[], []]);
});

test("the kit page's queries are answered", async () => {
  await using shop = await openWarehouse();
  const queries = codeBlocks("docs/kit.md", "json").map((code) => JSON.parse(code));
  expect(await Promise.all(queries.map(shop.query))).toEqual([[], [], [], []]);
});

test("the models page's model runs", async () => {
  using folder = scratchFolder();
  const path = join(folder.path, "model.ts");
  writeFileSync(path, codeBlocks("docs/models.md", "ts")[0]);
  await using erp = await openWarehouse({ FRESHET_MODEL: path });
  await erp.post(
    "/v1/ingest/erp/invoice?wait=true",
    "id;country;total;issued_at\n1;DE;12,50;2024-07-01 09:00",
  );
  expect(await erp.rows("invoices", ["total"], ["country", "time"])).toEqual([
    ["DE", "2024-07-01T09:00:00+02:00", 12.5],
  ]);
});

test("the risk page's requests work", async () => {
  await using shop = await openWarehouse();
  const requests = readPage("docs/risk.md").matchAll(
    /curl (?:-X (\w+) )?'?localhost:4700([^\s']+)'?(?: -d '([^']+)')?/g,
  );
  for (const [, method, path, body] of requests)
    expect([path, (await shop.request(path, { method, body })).status]).toEqual([path, 200]);
  expect(await shop.get("/v1/risk/audit")).toHaveLength(3);
});
