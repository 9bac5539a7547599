import { expect, test } from "bun:test";
import { changeSource, cube, id, model, money, sum, table } from "../../modules/model/mod.ts";
import { insert, NOON, page } from "../support/records.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";

test("/applog takes a JSON body, or param= in a form or the query string", async () => {
  await using shop = await openWarehouse();
  const record = (mid) => JSON.stringify(page(mid, NOON, { item: "绿 a+b&param=c" }));
  const param = (mid) => new URLSearchParams({ v: "1", param: record(mid) });
  const multipart = new FormData();
  multipart.set("param", record("multipart"));
  const replies = [
    await shop.post("/applog", record("json"), { "Content-Type": "application/x-www-form-urlencoded" }),
    await shop.post("/applog", param("form")),
    await shop.post("/applog", multipart),
    await shop.post(`/applog?${param("post")}`),
    await shop.request(`/applog?${param("get")}`),
    await shop.request(`/applog?wait=true&${param("json")}`),
  ];
  expect(replies.map(({ status }) => status)).toEqual(Array(6).fill(200));
  expect(await shop.rows("page_views", ["count", "devices"])).toEqual([[5, 5]]);
  expect((await shop.request("/applog")).status).toBe(400);
  expect(await (await shop.request("/applog?param=%7B")).json()).toMatchObject({ rejected: 1 });
});

test("the options of an import are parameters of a request", async () => {
  await using shop = await openWarehouse();
  const body = Buffer.from("id|total_amount|order_status|create_time\n1|1.200|é|03/04/2026", "latin1");
  const post = async (query) =>
    (await shop.post(`/v1/ingest/cdc/order_info?wait=true&${query}`, body)).json();
  expect((await post("")).error.message).toContain("?encoding=");
  expect((await post("encoding=klingon")).error.code).toBe("invalid_parameter");
  await post("encoding=windows-1252&date_order=mdy&decimal_mark=comma&delimiter=bar");
  expect(await shop.rows("orders", ["amount"], ["order_status", "time"])).toEqual([
    ["é", "2026-03-04T00:00:00+08:00", 1200],
  ]);
});

test("identical rows of a table with no key are two rows, however often they are sent", async () => {
  const from = changeSource("till").table("sale", { columns: { customer: id(), total: money() } });
  const sales = table("dwd_till_sale", { grain: "one row per sale", from });
  const till = model({
    cubes: [cube("sales", sales, { dimensions: ["customer"], measures: { total: sum("total") } })],
  });
  using folder = scratchFolder();
  const csv = "Customer,Total\n17850.0,2.50\n17850.0,2.50\n,1\n";
  {
    await using shop = await openWarehouse({ FRESHET_DATA_DIR: folder.path }, till);
    for (const body of [csv, csv, '{"customer": 17850, "total": 2.5}'])
      await shop.post("/v1/ingest/till/sale?wait=true", body);
    expect(await shop.rows("sales", ["count", "total"])).toEqual([[3, 6]]);
    expect((await shop.send("till", [insert("sale", { total: 1 })])).errors[0].reason).toContain(
      "declare a key",
    );
  }
  await using shop = await openWarehouse({ FRESHET_DATA_DIR: folder.path }, till);
  await shop.post("/v1/ingest/till/sale?wait=true", `${csv}17850,2.5`);
  expect(await shop.rows("sales", ["count", "total"])).toEqual([[4, 8.5]]);
});
