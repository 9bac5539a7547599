import { describe, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { BODY_BYTES_MAX, DiskLog, RECORD_BYTES_MAX } from "../../modules/ingestion/mod.ts";
import { canal, debezium, insert, NOON, order, page, SECOND, update } from "../support/records.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";

const json = JSON.stringify;
const pageViews = async (shop) => (await shop.rows("page_views", ["count"]))[0][0];
const postFor = (shop, path) => async (body) => {
  const response = await shop.post(`/v1/ingest/${path}${path.includes("?") ? "&" : "?"}wait=true`, body);
  return { status: response.status, ...(await response.json()) };
};

describe("bodies", () => {
  test("the same records count once however they are framed, spaced, escaped or compressed", async () => {
    await using shop = await openWarehouse();
    const post = postFor(shop, "applog");
    const records = [page("a", NOON, { item: "绿茶, [new]" }), page("b")];
    const lines = records.map((record) => json(record));
    const bodies = [
      lines.join("\n"),
      `\ufeff${lines.join("\r\n\r\n")}\r\n`,
      json(records),
      json(records, null, 2),
      records.map((record) => json(record, null, "\t")).join("\n"),
      lines.join("\n").replaceAll('":', '": ').replace("绿", "\\u7eff"),
      gzipSync(lines.join("\n")),
    ];
    for (const body of bodies)
      expect(await post(body)).toEqual({ status: 200, accepted: 2, rejected: 0, errors: [] });
    expect(await post(json(records[0], null, 2))).toMatchObject({ accepted: 1 });
    expect(await pageViews(shop)).toBe(2);
  });

  test("records that differ in any way are different events", async () => {
    await using shop = await openWarehouse();
    const withTrace = (digits) => json(page("a")).replace("{", `{"trace":${digits},`);
    await shop.send("applog", [
      page("a", NOON, { item: "a b" }),
      page("a", NOON, { item: "ab" }),
      withTrace("1770000000000000001"),
      withTrace("1770000000000000002"),
    ]);
    expect(await pageViews(shop)).toBe(4);
  });

  test("text that no store could give back is made storable, and does not disturb its look-alikes", async () => {
    await using shop = await openWarehouse();
    await shop.send(
      "applog",
      ["\ufeffweb", "web", "\ud83c", "\ud83d", "😀"].map((ch, at) => page(`d${at}`, NOON, {}, { ch })),
    );
    expect(await shop.rows("page_views", ["count"], ["channel"])).toEqual([
      ["web", 2],
      ["\ufffd", 2],
      ["😀", 1],
    ]);
  });

  test("a body of many slices keeps its line numbers", async () => {
    await using shop = await openWarehouse();
    const records = Array.from({ length: 30_000 }, (_, at) => (at === 25_000 ? "{" : page(`d${at}`)));
    expect(await shop.send("applog", records)).toMatchObject({
      accepted: 29_999,
      errors: [{ line: 25_001 }],
    });
    expect(await pageViews(shop)).toBe(29_999);
  });

  test("an empty body is fine, and one with nothing usable is a 400", async () => {
    await using shop = await openWarehouse();
    const post = postFor(shop, "applog");
    expect(await post("")).toMatchObject({ status: 200, accepted: 0 });
    expect(await post("[]")).toMatchObject({ status: 200, accepted: 0 });
    expect(await post("hello")).toMatchObject({
      status: 400,
      rejected: 1,
      error: { code: "no_usable_records" },
    });
    expect(await post(gzipSync("{}").subarray(0, 12))).toMatchObject({
      status: 400,
      error: { code: "invalid_body" },
    });
    expect((await postFor(shop, "aplog")("{}")).error.message).toContain("Did you mean applog?");
  });
});

describe("bad records", () => {
  test("each gets a reason with its field and line, goes to the dead letters, and costs no neighbour", async () => {
    await using shop = await openWarehouse();
    const bad = [
      ['{"common":', "not valid JSON"],
      [json({ ...page("x"), ts: "noon" }), 'ts must be a time such as 2020-12-04 23:28:49, got "noon"'],
      [json({ ...page("x"), ts: SECOND }), "ts must be in epoch milliseconds, not seconds"],
      [json(page(undefined)), "common.mid is missing"],
      [
        json({ ...page("x"), displays: [{ order: 1 }, { order: "first" }] }),
        "displays.order must be a whole number",
      ],
      [json({ ...page("x"), page: undefined }), "must have one of page, start"],
      ["[1]", "must be a JSON object"],
      [
        json(page("x")).replace("{", `{"deep":${"[".repeat(500)}${"]".repeat(500)},`),
        "nests more than 500 levels",
      ],
      [json(page("x", NOON, { item: "x".repeat(RECORD_BYTES_MAX) })), `the limit is ${RECORD_BYTES_MAX}`],
      [Buffer.from(json(page("é")), "latin1"), "not UTF-8"],
    ];
    const lines = bad.flatMap(([record], at) => [
      Buffer.from(`${json(page(`d${at}`))}\n`),
      Buffer.from(record),
      Buffer.from("\n"),
    ]);
    const receipt = await postFor(shop, "applog")(Buffer.concat(lines));

    expect(receipt).toMatchObject({ status: 200, accepted: bad.length, rejected: bad.length });
    for (const [at, [, reason]] of bad.entries()) {
      expect(receipt.errors[at]).toEqual({ line: 2 * at + 2, reason: expect.stringContaining(reason) });
    }
    expect(await pageViews(shop)).toBe(bad.length);
    expect(await shop.rows("displays", ["count"])).toEqual([[0]]);
    const letters = await shop.get("/v1/dead-letters");
    expect(letters.map(({ reason }) => reason)).toEqual(receipt.errors.map(({ reason }) => reason));
    expect(letters[0]).toMatchObject({ source: "applog", line: 2, record: '{"common":' });
  });

  test("a broken element of an array costs no neighbour", async () => {
    await using shop = await openWarehouse();
    const receipt = await postFor(
      shop,
      "applog",
    )(`[\n${json(page("a"))},\n{"ts": oops},\n7,\n${json(page("b"))}\n]`);
    expect(receipt).toMatchObject({ accepted: 2, errors: [{ line: 3 }, { line: 4 }] });
  });

  test("nor does an element that lacks a bracket, or an envelope with objects for names", async () => {
    await using shop = await openWarehouse();
    const cut = json({ ...page("x"), displays: [{}] }).slice(0, -2);
    for (const body of [
      `[\n  ${cut},\n  ${json(page("a"))},\n  ${json(page("b"))}\n]`,
      `[${cut}\n${json(page("a"))}\n${json(page("b"))}`,
    ]) {
      expect(await postFor(shop, "applog")(body)).toMatchObject({ accepted: 2, rejected: 1 });
    }
    const receipt = await shop.send("cdc", [{ type: { toString: 1 } }, insert("order_info", order(1))]);
    expect(receipt).toMatchObject({ accepted: 1, rejected: 1 });
  });

  test("a record whose rows would be many times its size is refused", async () => {
    await using shop = await openWarehouse();
    const displays = Array(2000).fill({});
    const receipt = await shop.send("applog", [
      { ...page("x".repeat(400_000)), displays },
      { ...page("d"), displays },
    ]);
    expect(receipt).toMatchObject({
      accepted: 1,
      errors: [{ reason: expect.stringContaining("displays has too many elements") }],
    });
  });

  test("an amount is never rounded in silence", async () => {
    await using shop = await openWarehouse();
    const amounts = ["12,5", 1.005, 1e30, 0.1 + 0.2, "12.5000", -0.01];
    const { errors } = await shop.send(
      "cdc",
      amounts.map((total_amount, id) => insert("order_info", order(id, { total_amount }))),
    );
    expect(errors.map(({ reason }) => reason)).toEqual([
      'Cannot read order_info 0: total_amount must be a decimal, got "12,5" (line 1)',
      "Cannot read order_info 1: total_amount must be a decimal of at most 2 places, got 1.005 (line 2)",
      "Cannot read order_info 2: total_amount must be a decimal below 90071992547409, got 1e+30 (line 3)",
    ]);
    expect(await shop.rows("orders", ["amount"])).toEqual([[12.79]]);
  });

  test("a body past the limit is refused, also when it only inflates past it", async () => {
    await using shop = await openWarehouse();
    const huge = Buffer.alloc(BODY_BYTES_MAX + 1, " ");
    for (const body of [huge, gzipSync(huge, { level: 1 })]) {
      expect(await postFor(shop, "applog")(body)).toMatchObject({
        status: 413,
        error: { code: "body_too_large" },
      });
    }
  });
});

describe("bare rows", () => {
  const csvs = {
    clean: `id,total_amount,order_status,create_time\n1,10.5,1001,${NOON}\n2,,1002,${NOON}\n`,
    "from Excel":
      '\ufeffOrders of March\r\n\r\nID; Total Amount;Order_Status;Create Time\r\n1.0;10,5;"1001";2024/3/5 12:00\r\n;;;\r\n2;NULL;1002;2024/3/5 12:00\r\n',
    "from mysqldump": `id\ttotal_amount\torder_status\tcreate_time\n1\t10.50\t1001\t${NOON}\n2\t\\N\t1002\t${NOON}`,
    JSON: json([order(1, { total_amount: 10.5 }), order(2, { total_amount: null, order_status: 1002 })]),
  };
  test.each(Object.keys(csvs))("a table's rows load the same: %s", async (name) => {
    await using shop = await openWarehouse();
    expect(await postFor(shop, "cdc/order_info")(csvs[name])).toMatchObject({ accepted: 2, rejected: 0 });
    expect(await shop.rows("orders", ["amount"], ["order_id", "order_status", "time"])).toEqual([
      ["1", "1001", "2024-03-05T12:00:00+08:00", 10.5],
      ["2", "1002", "2024-03-05T12:00:00+08:00", 0],
    ]);
  });

  test("CSV problems name their line and cause", async () => {
    await using shop = await openWarehouse();
    const post = postFor(shop, "cdc/order_info");
    const { errors } = await post(
      `id,note,create_time\n1,"two\nlines",${NOON}\n2,x\n3,x,03/04/2024\n4,"open,${NOON}\n`,
    );
    expect(errors).toEqual([
      { line: 4, reason: expect.stringContaining("it has 2 cells, and the header has 3") },
      {
        line: 5,
        reason: expect.stringContaining('create_time is "03/04/2024", which may be 2024-04-03 or 2024-03-04'),
      },
      { line: 6, reason: expect.stringContaining("a quote is never closed") },
    ]);
    expect((await post(`1,${NOON}\n`)).error.message).toContain("names the key, id");
    expect((await postFor(shop, "cdc/order_inf")("id,x\n1,2")).warnings[0]).toContain(
      "Did you mean order_info?",
    );
  });

  test("thousands marks are read where they cannot be decimals, and refused where they could", async () => {
    await using shop = await openWarehouse();
    const amounts = ["1.234,50", "1,234.50", "1\u00a0234,50", "１２３４．５０", "1.200"];
    const { errors } = await postFor(
      shop,
      "cdc/order_info",
    )(["id;total_amount;create_time", ...amounts.map((amount, id) => `${id};${amount};${NOON}`)].join("\n"));
    expect(errors).toEqual([
      { line: 6, reason: expect.stringContaining('"1.200", which may be 1.200 or 1200') },
    ]);
    expect(await shop.rows("orders", ["amount"])).toEqual([[4938]]);
  });

  test("a quote that is never closed costs no row before or after it", async () => {
    await using shop = await openWarehouse();
    const rows = Array.from({ length: 9000 }, (_, id) => (id === 5500 ? `${id},"oops` : `${id},${NOON}`));
    const receipt = await postFor(shop, "cdc/order_info")(["id,create_time", ...rows].join("\n"));
    expect(receipt).toMatchObject({ accepted: 8999, errors: [{ line: 5502 }] });
    expect(await shop.rows("orders", ["count"])).toEqual([[8999]]);
  });

  test("a snapshot replaces older changes and yields to newer ones", async () => {
    await using shop = await openWarehouse();
    await shop.send("cdc", [update("order_info", order(1, { total_amount: 2 }), { total_amount: 1 })]);
    await postFor(shop, "cdc/order_info?as_of=2024-03-05T11:59:59")(json(order(1, { total_amount: 1 })));
    expect(await shop.rows("orders", ["amount"])).toEqual([[2]]);
    for (const total_amount of [3, 4, 3])
      await postFor(shop, "cdc/order_info")(json(order(1, { total_amount })));
    expect(await shop.rows("orders", ["amount"])).toEqual([[3]]);
  });
});

test("no secret reaches the log, the dead letters, a reply or any file", async () => {
  using folder = scratchFolder();
  const user = { id: 1, name: "SECRET name", passwd: "SECRET}x", Email: "SECRET@x", gender: "F" };
  const seen = [];
  {
    await using shop = await openWarehouse({ FRESHET_DATA_DIR: folder.path });
    const records = [
      update("user_info", user, { phone_num: "SECRET" }, { query: "UPDATE user_info SET passwd = 'SECRET'" }),
      canal("user_info", "INSERT", [user]),
      { schema: {}, payload: debezium("user_info", "u", user, user, { query: "SECRET" }) },
      insert("user_address", { id: 1, consignee: "SECRET" }),
      insert("order_info", order(1, { delivery_address: "SECRET", total_amount: "bad" })),
      insert("user_info", user, { ts: "bad" }),
      insert("user_info", json(user)),
      json(insert("user_info", user)).slice(0, -20),
      '{"table":"user_info","data":{"passwd":SECRET}}',
      user,
      "1,SECRET,SECRET@x",
      insert("user_info_01", user),
      insert("base_province", { id: 1, name: "Hunan" }),
    ];
    seen.push(await shop.send("cdc", records), await shop.send("applog", [insert("user_info", user)]));
    seen.push(await postFor(shop, "cdc/user_info")("id,Name,email\n2,SECRET,SECRET\n3,SECRET,a,SECRET\n"));
    seen.push(await postFor(shop, "cdc/user_info")(json({ RECORDS: [user] })));
    seen.push(await shop.get("/v1/dead-letters"));
    expect((await shop.get("/v1/status")).dead_letters).toBe(10);
  }
  const log = await DiskLog.open(join(folder.path, "log"), { retentionMs: Infinity });
  const { entries } = await log.read({}, { bytesMax: Infinity });
  await log.close();
  const logged = entries.map(({ records, rejections }) => records.join() + json(rejections)).join();
  const files = readdirSync(folder.path, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );

  expect(logged).toContain("Hunan");
  expect(logged + json(seen)).not.toContain("SECRET");
  expect(files.filter((file) => readFileSync(join(file.parentPath, file.name)).includes("SECRET"))).toEqual(
    [],
  );
});
