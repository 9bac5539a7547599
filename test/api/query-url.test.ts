import { afterAll, expect, test } from "bun:test";
import { insert, ms, order } from "../support/records.ts";
import { openWarehouse } from "../support/warehouse.ts";

const shop = await openWarehouse();
afterAll(() => shop[Symbol.asyncDispose]());
await shop.send("cdc", [
  insert("order_info", order(1, { total_amount: 1, create_time: "2024-03-04 23:59:59", user_id: "a,b" })),
  insert("order_info", order(2, { total_amount: 2, create_time: "2024-03-05 00:00:00", user_id: null })),
  insert("order_info", order(3, { total_amount: 3, create_time: "2024-03-05 12:00:00", user_id: 7 })),
]);

const IDS = "/v1/query?dimensions=orders.order_id&measures=orders.amount";
const json = (query) => `query=${encodeURIComponent(JSON.stringify(query))}`;

test.each([
  ["", [3, 2, 1]],
  ["date=2024-03-05", [3, 2]],
  ["from=2024-03-05", [3, 2]],
  ["from=2024-03-04&to=2024-03-04", [1]],
  ["from=2024-03-04T16:00:00.000Z&to=2024-03-05T11:00:00+08:00", [2]],
  [`from=${ms("2024-03-04 23:59:59")}&to=${ms("2024-03-05 00:00:00")}`, [2, 1]],
  ["date=last 7 days", []],
  ["order=orders.amount&limit=1&offset=1&from=&_=123", [2]],
  ["order=-orders.order_id&ungrouped=true", [3, 2, 1]],
  ["orders.user_id=a,b&orders.user_id=7", [3, 1]],
  ["orders.amount.gt=1&orders.user_id.set=true", [3]],
  [json({ filters: [{ member: "orders.amount", operator: "lt", values: [3] }], limit: 1 }), [2]],
  [`${json({ timeDimensions: [{ dimension: "orders.time", dateRange: "today" }] })}&date=2024-03-04`, [1]],
])("a query in the URL with %s", async (parameters, expected) => {
  const rows = await shop.get(`${IDS}&${parameters}`);
  expect(rows.map((row) => Number(row["orders.order_id"]))).toEqual(expected);
});

test("a whole query in JSON is answered as by POST, also in CSV", async () => {
  const query = { measures: ["orders.amount"], dimensions: ["orders.time.day"] };
  expect(await shop.get(`/v1/query?${json(query)}`)).toEqual(await shop.query(query));
  expect(await (await shop.request(`/v1/query?${json(query)}&format=csv`)).text()).toEndWith(
    "orders.time.day,orders.amount\r\n2024-03-04T00:00:00+08:00,1.00\r\n2024-03-05T00:00:00+08:00,5.00\r\n",
  );
});

test.each([
  ["mesures=orders.count", "Did you mean measures?"],
  ["query={", "The parameter query must be a query in JSON"],
  ["limit=ten", "limit: must be a whole number"],
  ["orders.userid=7", "Did you mean orders.user_id?"],
  ["orders.amount.above=1", "end in an operator"],
  ["orders.user_id.set=false", "must be true"],
  ["to=2024-03-05", "to needs a from"],
  ["date=today&from=today", "either date, or from and to"],
  ["from=soon", '"soon" is not like 2020-12-04'],
])("%s is refused", async (parameters, message) => {
  await expect(shop.get(`${IDS}&${parameters}`)).rejects.toThrow(message);
});
