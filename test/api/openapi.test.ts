import { expect, test } from "bun:test";
import { Validator } from "@seriousme/openapi-schema-validator";
import { checked } from "../support/openapi.ts";
import { insert } from "../support/records.ts";
import { openWarehouse } from "../support/warehouse.ts";

test.each([
  ["the commerce model", {}, "cube.orders"],
  ["a user's own model", { FRESHET_MODEL: "examples/rides.ts" }, "cube.rides"],
])("the document of %s is valid, and has its cubes and reports", async (_, settings, cube) => {
  await using shop = await openWarehouse(settings);
  const [document, { reports }] = [await shop.get("/openapi.json"), await shop.get("/v1")];
  expect(await new Validator().validate(document)).toEqual({ valid: true });
  expect(Object.keys(document.components.schemas)).toContain(cube);
  expect(Object.keys(document.paths).filter((path) => /^\/v1\/bi\/\w/.test(path))).toEqual(reports);
  const ids = Object.values(document.paths)
    .flatMap(Object.values)
    .map(({ operationId }) => operationId);
  expect(new Set(ids).size).toBe(ids.length);
});

test("it follows the routes and the settings", async () => {
  await using shop = await openWarehouse({ FRESHET_OPEN: "metrics" });
  await shop.send("cdc", [insert("gift", { id: 1, price: 5 })]);
  await shop.put("/v1/routes/gift?wait=true", { kind: "dimension" });
  const { paths, components } = await shop.get("/openapi.json");
  expect(components.schemas["cube.gift"].properties).toContainKey("gift.sum_price");
  expect(paths["/metrics"].get.security).toEqual([]);
  expect(paths["/v1/dead-letters"].get.security).toContainEqual({ bearer: ["admin"] });
});

test("the check of every reply fails for a wrong value, field, status or type", async () => {
  await using shop = await openWarehouse();
  const overview = await (await shop.request("/v1/bi/overview")).json();
  const [row] = overview.data;
  let reply = Response.error();
  const request = await checked(async (path) => (path === "/openapi.json" ? shop.request(path) : reply), "");
  const cases = [
    [
      "/v1/bi/overview",
      Response.json({ ...overview, data: [{ ...row, orders: "1" }] }),
      "/data/0/orders must be",
    ],
    ["/v1/bi/overview", Response.json({ ...overview, data: [{ ...row, more: 1 }] }), "additional properties"],
    ["/v1/bi/overview", Response.json(overview, { status: 201 }), "it has no status 201"],
    ["/v1/bi/overview", new Response("", { headers: { "Content-Type": "text/html" } }), "no type text/html"],
    ["/v1/meta", Response.json({ error: "no" }, { status: 400 }), "/error must be object"],
    ["/v1/unheard-of", Response.json({}), "it has no status 200"],
  ];
  for (const [path, wrong, problem] of cases) {
    reply = wrong;
    await expect(request(path)).rejects.toThrow(problem);
  }
});
