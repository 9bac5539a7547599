// One scenario on all three sinks, which must give the same bytes.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { DAYS } from "../exactness/calendar.ts";
import { differences } from "../exactness/comparison.ts";
import { DISORDERS, inBatches, post, settle, withQueuesInOrder, withRepeats } from "../exactness/delivery.ts";
import { DIALECTS } from "../exactness/dialects.ts";
import { randomFrom, times } from "../exactness/random.ts";
import { randomShop } from "../exactness/shop.ts";
import { DAY, insert, line, order } from "../support/records.ts";
import { openWarehouse } from "../support/warehouse.ts";
import { randomQuery, sampleCubes } from "./support/random-query.ts";
import { freshNamespace, service } from "./support/services.ts";

const RANDOM_QUERIES = 400;
const BUYERS = 100_000;
const SKUS = 12_000;

const random = randomFrom(Number(process.env.SEED ?? 1));
const shop = randomShop(random, DIALECTS[0], 2);
const warehouses = new Map();
const onEach = (work) => Promise.all(Array.from(warehouses.values(), work));

beforeAll(async () => {
  warehouses.set("duckdb", await openWarehouse());
  for (const sink of ["clickhouse", "elasticsearch"]) {
    const { url } = await service(sink);
    const settings = { FRESHET_SINK: sink, FRESHET_SINK_URL: url, FRESHET_NAMESPACE: freshNamespace() };
    warehouses.set(sink, await openWarehouse(settings));
  }
  const parcels = withRepeats(random, withQueuesInOrder(DISORDERS.shuffled(random, shop.parcels)), 0.2);
  const batches = inBatches(random, parcels, 800);
  await onEach(async (api) => {
    for (const batch of batches) expect((await post(api, batch, true)).status).toBe(200);
    await settle(api);
  });
});
afterAll(() => onEach((api) => api[Symbol.asyncDispose]()));

/** Gives the answer on which all agree. */
async function agreed(question) {
  const [expected, ...others] = await onEach(async (api) => {
    const asked = question.startsWith?.("/")
      ? api.request(question)
      : api.post("/v1/query", JSON.stringify(question));
    const body = await (await asked).json();
    const { data = body, meta, error } = body;
    return { data, total: meta?.total, error };
  });
  expect(expected.error, JSON.stringify(question)).toBeUndefined();
  const names = [...warehouses.keys()].slice(1);
  for (const [at, other] of others.entries())
    expect(other, `${names[at]}: ${JSON.stringify(question)}`).toEqual(expected);
  return expected.data;
}

const reportPaths = async () =>
  (await warehouses.get("duckdb").get("/v1/meta")).reports.map(({ path }) => path);

test("each sink gives the answers of batch SQL", async () => {
  expect(await onEach((api) => differences(api, shop, randomFrom(1)))).toEqual([[], [], []]);
});

test("every BI endpoint agrees, for each day and for all of them", async () => {
  const periods = [...DAYS.map((day) => `date=${day}`), `from=${DAYS[0]}&to=${DAYS.at(-1)}`];
  for (const path of await reportPaths()) for (const period of periods) await agreed(`${path}?${period}`);
});

test(`${RANDOM_QUERIES} random queries agree`, async () => {
  const cubes = await sampleCubes(warehouses.get("duckdb"));
  let withRows = 0;
  for (let asked = 0; asked < RANDOM_QUERIES; asked++)
    if ((await agreed(randomQuery(random, cubes))).length > 1) withRows++;
  expect(withRows).toBeGreaterThan(RANDOM_QUERIES / 3);
});

test("searches, the publisher's API and verdicts agree", async () => {
  for (const day of DAYS) {
    await agreed(`/dauRealtime?td=${day}`);
    for (const words of ["ＬＩＮＥ", '"b" line', "丙"]) {
      for (const path of ["statsByItem?t=gender", "statsByItem?t=age", "detailByItem?pageSize=5"])
        await agreed(`/${path}&date=${day}&itemName=${encodeURIComponent(words)}`);
    }
  }
  const period = `from=${DAYS[0]}&to=${DAYS.at(-1)}`;
  for (const { user_id, count } of await agreed(`/v1/bi/risk/refunds?min=1&${period}`))
    expect((await agreed(`/v1/risk/users/${user_id}?${period}`)).evidence[0].count).toBe(count);
});

test("100,000 distinct buyers and 12,000 groups agree, and are exact", async () => {
  // Elasticsearch's own distinct count takes these two for one.
  const buyerOf = (at) => [8_171_399, 5_299_771][at] ?? 1e6 + at;
  const centsOf = (at) => 1 + ((at * 7919) % 99_991);
  const lines = times(BUYERS, (at) => [
    insert("order_info", order(1e6 + at, { user_id: buyerOf(at), total_amount: centsOf(at) / 100 })),
    insert(
      "order_detail",
      line(1e6 + at, 1e6 + at, { sku_id: at % SKUS, split_total_amount: centsOf(at) / 100 }),
    ),
  ]).flatMap((records) => records.map((record) => JSON.stringify({ ...record, database: "gmall" })));
  await onEach(async (api) => expect(await api.send("cdc", lines)).toMatchObject({ accepted: 2 * BUYERS }));

  const ask = (measures, dimensions, rest) =>
    agreed({
      measures: measures.map((name) => `order_lines.${name}`),
      dimensions: dimensions.map((name) => `order_lines.${name}`),
      timeDimensions: [{ dimension: "order_lines.time", dateRange: [DAY, DAY] }],
      ...rest,
    });
  const amount = times(BUYERS, centsOf).reduce((sum, cents) => sum + cents) / 100;
  expect((await ask(["buyers", "amount"], [])).map(Object.values)).toEqual([[BUYERS, amount]]);
  expect(await ask(["amount", "buyers"], ["sku_id"])).toHaveLength(SKUS);
  expect(await ask(["amount"], ["user_id"], { limit: 5, offset: 70_000, total: true })).toHaveLength(5);
  expect(await ask(["amount"], ["line_id"], { ungrouped: true, limit: 11_000, offset: 10_500 })).toHaveLength(
    11_000,
  );
  for (const path of await reportPaths()) await agreed(`${path}?date=${DAY}`);
});
