import { afterAll, expect, test } from "bun:test";
import cube from "@cubejs-client/core";
import { insert, line, order } from "../support/records.ts";
import { openWarehouse } from "../support/warehouse.ts";

const TOKEN = "a-token-of-sufficient-length";
const shop = await openWarehouse({ FRESHET_ADMIN_TOKEN: TOKEN });
const server = Bun.serve({
  hostname: "127.0.0.1",
  port: 0,
  fetch: async (request) => {
    const { method, headers, url } = request;
    const body = method === "POST" ? await request.text() : undefined;
    return shop.request(url.slice(url.indexOf("/cubejs-api")), { method, headers, body });
  },
});
afterAll(() => server.stop(true).then(() => shop[Symbol.asyncDispose]()));
const clientOf = (token, options) => cube(token, { apiUrl: `${server.url}cubejs-api/v1`, ...options });
const client = clientOf(TOKEN);

const records = [
  [1, "2024-03-01 00:30:00", "1001", 0.1],
  [2, "2024-03-01 23:30:00", "1002", 0.2],
  [3, "2024-03-03 12:00:00", "1001", 5],
].flatMap(([id, create_time, order_status, total_amount]) => [
  insert("order_info", order(id, { create_time, order_status, total_amount })),
  insert("order_detail", line(id, id)),
]);
await shop.post("/v1/ingest/cdc?wait=true", JSON.stringify(records), { Authorization: TOKEN });

const daily = (measure, range = { dateRange: ["2024-03-01", "2024-03-03"] }) => ({
  measures: [measure],
  timeDimensions: [{ dimension: `${measure.split(".")[0]}.time`, granularity: "day", ...range }],
});
const seriesOf = (result) => result.series().map(({ series }) => series.map(({ value }) => value));

test.each(["GET", "POST"])("the client loads by %s, and pivots with the gaps filled", async (method) => {
  const result = await clientOf(TOKEN, { method }).load({
    ...daily("orders.amount"),
    dimensions: ["orders.order_status"],
  });
  expect(
    result.chartPivot().map((row) => [row.x, row["1001,orders.amount"], row["1002,orders.amount"]]),
  ).toEqual([
    ["2024-03-01T00:00:00.000", 0.1, 0.2],
    ["2024-03-02T00:00:00.000", 0, 0],
    ["2024-03-03T00:00:00.000", 5, 0],
  ]);
  expect(result.tablePivot()[0]).toMatchObject({ "orders.order_status": "1001", "orders.amount": "0.10" });
  expect(result.tableColumns().at(-1)).toMatchObject({ title: "Orders Amount", type: "number" });
});

test("a query's zone, total and layout of rows are heeded", async () => {
  const query = { ...daily("orders.count"), timezone: "UTC", total: true, responseFormat: "compact" };
  const result = await client.load(query, { castNumerics: true });
  expect([seriesOf(result), result.totalRows()]).toEqual([[[1, 0, 1]], 2]);
});

test("ranges are compared, and cubes blended", async () => {
  const compareDateRange = [
    ["2024-03-01", "2024-03-02"],
    ["2024-03-02", "2024-03-03"],
  ];
  expect(seriesOf(await client.load(daily("orders.count", { compareDateRange })))).toEqual([
    [2, 0],
    [0, 1],
  ]);
  const blend = await client.load([daily("orders.amount"), daily("order_lines.quantity")]);
  expect(seriesOf(blend)).toEqual([
    [0.3, 0, 5],
    [4, 0, 2],
  ]);
});

test("a point drills down to its rows", async () => {
  const query = (await client.load(daily("orders.count"))).drillDown({
    xValues: ["2024-03-01T00:00:00.000"],
  });
  expect((await client.load(query)).rawData().map((row) => row["orders.order_id"])).toEqual(["1", "2"]);
});

test("members are listed, and a relative range is written out", async () => {
  expect((await client.meta()).resolveMember("orders.amount", "measures")).toMatchObject({ aggType: "sum" });
  const { normalizedQueries } = await client.dryRun(daily("orders.count", { dateRange: "yesterday" }));
  expect(normalizedQueries[0].timeDimensions[0].dateRange.join()).toMatch(
    /^(.{10})T00:00:00.000,\1T23:59:59.999$/,
  );
});

test("the client shows why a request is refused", async () => {
  await expect(client.load({ measures: ["orders.amont"] })).rejects.toThrow("Did you mean orders.amount?");
  await expect(client.load([daily("orders.count"), { measures: ["orders.count"] }])).rejects.toThrow(
    "one granularity",
  );
  await expect(clientOf("wrong").meta()).rejects.toThrow("token");
});

test("the client subscribes, and gets what it would load", async () => {
  const first = Promise.withResolvers();
  const subscription = client.subscribe(daily("orders.count"), {}, (error, result) =>
    error ? first.reject(error) : first.resolve(result),
  );
  expect(seriesOf(await first.promise)).toEqual([[2, 0, 1]]);
  await subscription.unsubscribe();
});
