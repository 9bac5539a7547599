import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "csv-stringify/sync";
import { drafts, fileOrigins, modelSource } from "../modules/drafting/mod.ts";
import { randomFrom, seeds } from "./exactness/random.ts";
import { ROOT, RUNTIMES, runFreshet } from "./support/process.ts";
import { openWarehouse, scratchFolder } from "./support/warehouse.ts";

const lines = (count, line) => Array.from({ length: count }, (_, at) => line(at + 1)).join("\n");
const jsonLines = (...rows) => rows.map((row) => JSON.stringify(row)).join("\n");

function write(folder, files) {
  return Object.entries(files).map(([name, text]) => {
    const path = join(folder.path, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    return path;
  });
}

async function draftsOf(files, options = {}) {
  using folder = scratchFolder();
  return await Array.fromAsync(drafts(fileOrigins(write(folder, files), options), "UTC"));
}

const typesOf = ({ columns }) => Object.fromEntries(columns.map(({ name, type }) => [name, type]));

/** A warehouse on the drafted model that has taken the files, whole unless a note foretold otherwise. */
async function loaded(files, options = {}) {
  using folder = scratchFolder();
  const all = await draftsOf(files, options);
  const [path] = write(folder, { "model.ts": modelSource({ source: "src", timezone: "UTC", drafts: all }) });
  const api = await openWarehouse({ FRESHET_MODEL: path });
  for (const [at, text] of Object.values(files).entries()) {
    const { table, cube, rows, notes } = all[at];
    const query = new URLSearchParams({ wait: true, ...options });
    const reply = await api.post(`/v1/ingest/src/${encodeURIComponent(table)}?${query}`, text);
    const { accepted, rejected } = await reply.json();
    const foretold = notes.reduce((sum, note) => sum + Number(/will reject (\d+)/.exec(note)?.[1] ?? 0), 0);
    expect(rejected).toBeLessThanOrEqual(foretold);
    expect(accepted + rejected).toBe(rows);
    expect(await api.rows(cube, ["count"])).toEqual([[accepted]]);
  }
  const { log } = api.freshet.warehouse.parts;
  const { entries } = await log.read({}, { bytesMax: Infinity, until: await log.end() });
  return { ...api, drafts: all, logged: entries.flatMap(({ records }) => records).join("\n") };
}

test("the last row counts as much as the first, for types and for keys", async () => {
  const row = (n) => `${n},${n % 3},2.50,${n},2024-03-05`;
  await using api = await loaded({
    "orders.csv": `order_id,qty,price,size,day\n${lines(6000, row)}\n17,1.5,0.0625,XL,`,
  });
  const [draft] = api.drafts;
  expect(typesOf(draft)).toEqual({
    order_id: "id",
    qty: "money",
    price: "decimal(4)",
    size: "text",
    day: "time",
  });
  expect(draft).toMatchObject({ key: [], time: "day", notes: [expect.stringContaining('"XL" (line 6002)')] });
  expect(await api.rows("orders", ["sum_qty", "sum_price"])).toEqual([[6001.5, 15000.0625]]);
});

test("values keep every digit, however a spreadsheet or a program wrote them", async () => {
  await using api = await loaded({
    "a.csv": `Id;Agent;Big;Total;Units;When;Paid;Seen Date\n1334880787384459265;007;9007199254740993;1.234,50 €;N/A;25.03.2024 14:05;TRUE;20240305
1334880787384459266;12;1;(0,50);3;04.03.2024 09:00;false;20240306`,
    "b.csv": "ts,noisy,ratio\n1709611200,0.30000000000000004,33.333333333333336\n1709611260,1.2,0.1",
  });
  expect(
    await api.rows("a", ["sum_total", "sum_units"], ["id", "agent", "big", "time", "paid", "seen_date"]),
  ).toEqual([
    [
      "1334880787384459265",
      "007",
      "9007199254740993",
      "2024-03-25T14:05:00+00:00",
      true,
      "2024-03-05",
      1234.5,
      0,
    ],
    ["1334880787384459266", "12", "1", "2024-03-04T09:00:00+00:00", false, "2024-03-06", -0.5, 3],
  ]);
  expect(await api.rows("b", ["sum_noisy", "sum_ratio"], ["time", "ratio"])).toEqual([
    ["2024-03-05T04:00:00+00:00", "33.333333333333336", 0.3, 33.333333333],
    ["2024-03-05T04:01:00+00:00", "0.1", 1.2, 0.1],
  ]);
});

test("a column whose exact sum would pass 15 digits is summed rounded", async () => {
  await using api = await loaded({ "a.csv": `n\n${lines(100, () => "123456.123456789")}` });
  expect(await api.rows("a", ["sum_n"], ["n"])).toEqual([["123456.123456789", 12345612.346]]);
});

test("a cell that can be read two ways stops the draft, until an option settles it", async () => {
  const files = { "a.csv": "day;n\n03/04/2026;1.200\n05/06/2026;2" };
  await expect(draftsOf(files)).rejects.toThrow(/line 2: day is "03\/04\/2026".*--date-order dmy or mdy/);
  await expect(draftsOf(files, { date_order: "dmy" })).rejects.toThrow("--decimal-mark point or comma");
  const [draft] = await draftsOf(files, { date_order: "dmy", decimal_mark: "comma" });
  expect(draft).toMatchObject({ time: "day", sums: { sum_n: "n" }, notes: [] });
});

test("a stray amount or time costs its own row, which is named, and not the column", async () => {
  const strays = "21,2024-02-30,1,1,2024-04-01\n22,2024-03-05,TBD,two,2024-04-01\n23,2024-03-05,1,1,pending";
  await using api = await loaded({
    "a.csv": `id,day,amount,qty,paid\n${lines(20, (n) => `${n},2024-03-05,2.50,1,2024-04-01`)}\n${strays}`,
  });
  expect(typesOf(api.drafts[0])).toMatchObject({
    day: "time",
    amount: "money",
    qty: "integer",
    paid: "label",
  });
  expect(api.drafts[0].notes).toContainEqual(expect.stringMatching(/reject 1 row.*"TBD" \(line 23\)/));
  expect(await api.rows("a", ["count", "sum_amount", "sum_qty"])).toEqual([[21, 51, 21]]);
});

test("a time or an amount that nothing reads is text, and says why", async () => {
  const [{ notes }] = await draftsOf({ "a.csv": "date,amount,item\n5 mars 2026,3 Euro,Model 3" });
  expect(notes.map((note) => /".*"/.exec(note)[0])).toEqual(['"5 mars 2026"', '"3 Euro"']);
});

test("European and Chinese spellings give what a clean file would", async () => {
  await using api = await loaded({
    "de.csv": `Bestellnr;Datum;Betrag;Menge;Vorname;Straße
1;13.03.2026 14:05 Uhr;1.234,50 EUR;1.200;Hans;Weg 1\n2;04.03.2026 9h30;12,- €;k.A.;Eva;Weg 2`,
    "zh.csv":
      "下单时间,金额,数量\n2026年3月3日 10时05分7秒,CNY 12.5,无\n2026/3/4 下午2点30分,--,2\n2026.3.5, ¥ -  ,/",
  });
  expect(await api.rows("de", ["sum_betrag", "sum_menge"], ["bestellnr", "time"])).toEqual([
    ["1", "2026-03-13T14:05:00+00:00", 1234.5, 1200],
    ["2", "2026-03-04T09:30:00+00:00", 12, 0],
  ]);
  expect(await api.rows("zh", ["sum_shu_liang"], ["time", "jin_e"])).toEqual([
    ["2026-03-03T10:05:07+00:00", 12.5, 0],
    ["2026-03-04T14:30:00+00:00", null, 2],
    ["2026-03-05T00:00:00+00:00", 0, 0],
  ]);
  expect(api.logged).not.toMatch(/Hans|Weg/);
});

test.each([
  ["orders.csv", "customer_id,order_id\n1,1\n2,2", ["order_id"]],
  ["export.csv", "Invoice No,qty\nA1,1\nA2,1", ["invoice_no"]],
  ["sales.csv", "order_id,customer_id,sku\n1,1,a\n1,1,b", ["order_id", "sku"]],
  ["order_items.csv", "order_id,product_id,line\n1,1,1\n2,1,1", ["order_id", "line"]],
  ["stock.csv", "store_id,product_id,units\n1,1,5\n1,2,5\n2,1,5", ["store_id", "product_id"]],
  ["订单.csv", "金额,订单号\n1,1\n1,2", ["ding_dan_hao"]],
  ["sales.csv", "customer_id,product_id,day\n1,1,2024-03-05\n2,2,2024-03-06", []],
  ["things.csv", "id,n\n17,1\n17.0,2", []],
  ["things.csv", "id,n\n17,1\n,2", []],
])("%s with %j has the key %j", async (name, text, key) => {
  expect((await draftsOf({ [name]: text }))[0].key).toEqual(key);
});

test("files of one name share a table, whose key must hold across them", async () => {
  const all = await draftsOf({ "a/sales.csv": "id,n\n1,1", "b/Sales.json": '[{"id": 1, "n": 0.5}]' });
  expect(all.map((draft) => [draft.rows, draft.key, typesOf(draft).n])).toEqual([[2, [], "money"]]);
});

const ODD_FILES = {
  "2024 class.csv":
    "count,Time,row_key,constructor,__proto__,,%,amount,sum_amount,Größe\n1,2024-03-05 10:00,a,b,c,d,5,2,3,4",
  "销售明细.csv": "日期,金额(元),商品\n2024年3月5日,12.5,茶\n2024年3月5日,12.5,茶",
  'x"); throw 1; `${y}` *\\.csv': 'a,"*/ throw 2; //\n""); throw 3; (""",b\u202e\n1,2,3',
  "source.json": jsonLines({ '"); throw 4; //\u2028': 1, "a\\": 2, "": 3, tags: ["x"] }),
  "twice.csv": "amount,Amount,Price ($),Price (€)\n1,2,3,4",
  "nested.json": jsonLines({ id: 1, ship: { city: "Oslo", fee: 2.5 } }, { id: 2, ship: null }),
};

test("odd names get plain ones, and stay text in the model", async () => {
  await using api = await loaded(ODD_FILES);
  expect(
    await api.rows("table_2024_class", ["sum_count", "sum_amount_value", "sum_grosse"], ["time"]),
  ).toEqual([["2024-03-05T10:00:00+00:00", 1, 2, 4]]);
  expect(await api.rows("xiao_shou_ming_xi", ["sum_jin_e_yuan"], ["shang_pin"])).toEqual([["茶", 25]]);
  expect(await api.rows("source", ["sum_throw_4", "sum_a"])).toEqual([[1, 2]]);
  expect(await api.rows("twice", ["sum_amount", "sum_amount_2", "sum_price", "sum_price_4"])).toEqual([
    [1, 2, 3, 4],
  ]);
  expect(await api.rows("nested", ["sum_ship_fee"], ["id", "ship_city"])).toEqual([
    ["1", "Oslo", 2.5],
    ["2", null, 0],
  ]);
});

test("what looks personal never reaches the log, and its neighbours do", async () => {
  await using api = await loaded({
    "list.csv": `id,Name,E-Mail,Phone 2,收货地址,客户姓名,a,b,c,d,remark,Buyer,phone_model,email_verified,mobile,zip
1,Ann,SECRET,SECRET,SECRET,SECRET,13812345678,+44 20 7946 0958,4111 1111 1111 1111,11010519491231002X,,Ann Lee,Pixel,true,120,01234
2,Ann,,,,,,,,,ask ann@example.com,Ann Lee,Pixel,false,7,01235`,
    "products.csv":
      "id,name,order_no,ref,c,c,iban_like,备注\n1,Blue Widget,13812345670,SO20240305000001,ann@example.com,,DE89 3704 0044 0532 0130 00,电话13812345678",
    "events.json": jsonLines({
      id: 1,
      user: { id: 5, firstName: "Ann" },
      cc: [{ to: "ann@example.com" }],
      "a.b": "ann@example.com",
    }),
  });
  expect(api.drafts.map((draft) => Object.keys(typesOf(draft)))).toEqual([
    ["id", "phone_model", "email_verified", "mobile", "zip"],
    ["id", "name", "order_no", "ref"],
    ["id", "user_id"],
  ]);
  expect(api.logged).toContain("Pixel");
  expect(api.logged).not.toMatch(/Ann|ann@|SECRET|13812345678|7946|4111|1949|3704/);
});

const NAMES = [
  ..."id ID order_id orderId orderid line time Time date ts count sum_count price 金额 email x x_2".split(
    " ",
  ),
  "",
  "#",
  "a b",
];
const VALUES = [
  ["1", "2", "17.0", "007", "-0", "1334880787384459265", "1.7E+18", "1e400", "None", "17,850", ""],
  ["1.5", "0.0625", "1,234", "1.234,5", "$3", "(2)", "N/A", "0.1234567890123", "99999999999999.99"],
  [
    "2024-03-05",
    "03/04/2026",
    "25/03/2024 2:30 pm",
    "0000-00-00",
    "0001-01-01",
    "45356",
    "1709611200",
    "1709611200000",
  ],
  ["true", "FALSE", "x".repeat(600), 'a "b"\nc', "ann@example.com", "NULL"],
];

test.each(seeds(1))(
  "random files of awkward names and values are taken as foretold: seed %i",
  async (seed) => {
    const random = randomFrom(seed);
    const files = Array.from({ length: 24 }, (_, at) => {
      const columns = Array.from({ length: 5 }, () => [random.pick(NAMES), random.pick(VALUES)]);
      const names = ["first", ...columns.map(([name]) => name)];
      const rows = Array.from({ length: 3 }, () => [
        "a",
        ...columns.map(([, values]) => random.pick(values)),
      ]);
      const asJson = () =>
        jsonLines(...rows.map((row) => Object.fromEntries(row.map((cell, at) => [names[at], cell]))));
      return at % 3 ? [`t${at}.csv`, stringify([names, ...rows])] : [`t${at}.json`, asJson()];
    });
    await using api = await loaded(Object.fromEntries(files), { date_order: "dmy", decimal_mark: "point" });
    expect(api.logged.match(/.*ann@.*/g)).toBeNull();
    for (const { cube, sums } of api.drafts) await api.rows(cube, ["count", ...Object.keys(sums)]);
  },
);

test("a record that no model can take is reported, and decides nothing", async () => {
  const [draft] = await draftsOf({ "a.csv": "id,day,n\n1,2024-03-05,2\n2,2024-03-06,3\n3\nTotal,,5" });
  expect(draft).toMatchObject({
    rows: 2,
    key: ["id"],
    notes: [expect.stringContaining("line 4, and 1 more")],
  });
});

test("the drafted model passes the strict type checker, which catches a wrong column", async () => {
  using folder = scratchFolder();
  const all = await draftsOf({
    ...ODD_FILES,
    "b.csv": "ts,ratio\n1709611200,0.1234567890123",
    "c.csv": "email\na",
  });
  const text = modelSource({ source: "files", timezone: "UTC", drafts: all });
  const { compilerOptions } = JSON.parse(readFileSync(join(ROOT, "tsconfig.json"), "utf8"));
  const paths = { "freshet/model": [join(ROOT, "modules/model/mod.ts")] };
  write(folder, {
    "model.ts": text,
    "wrong.ts": text.replace('sum("grosse")', 'sum("gross")'),
    "tsconfig.json": JSON.stringify({
      compilerOptions: { ...compilerOptions, types: [], noUnusedLocals: true, paths },
    }),
  });
  const checked = await Bun.$`${process.execPath} --bun x tsc -p ${folder.path}`.cwd(ROOT).nothrow().text();
  expect(checked.match(/\w+\.ts(?=\(\d)/g)).toEqual(["wrong.ts"]);
});

test("the command keeps a model that is there, and a forgotten FRESHET_MODEL is named", async () => {
  using folder = scratchFolder();
  const run = (args, settings) => runFreshet(args, settings, RUNTIMES.bun, folder.path).exited;
  write(folder, { "my sales.csv": "n\n1\n1", "other.csv": "m\n1" });
  expect((await run(["init", "my sales.csv"])).stdout).toContain("freshet import 'my sales.csv'");
  expect(await run(["init", "other.csv"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("--force"),
  });
  expect(await run(["import", "my sales.csv"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("export FRESHET_MODEL=model.ts"),
  });
  expect(existsSync(join(folder.path, "data"))).toBe(false);
  const { stdout } = await run(["import", "my sales.csv"], { FRESHET_MODEL: "model.ts" });
  expect(stdout).toContain("files/my_sales: 2 accepted, 0 rejected");
});
