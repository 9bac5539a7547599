import { expect, test } from "bun:test";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { commerce } from "../modules/commerce/mod.ts";
import { destinationOf } from "../modules/files/mod.ts";
import { layoutOf } from "../modules/ingestion/mod.ts";
import { RUNTIMES, runFreshet, startProcess } from "./support/process.ts";
import { NOON, order, page, update } from "./support/records.ts";
import { openWarehouse, scratchFolder } from "./support/warehouse.ts";

function workplace() {
  const folder = scratchFolder();
  const settings = { FRESHET_DATA_DIR: join(folder.path, "data") };
  const file = (name, content) => {
    writeFileSync(join(folder.path, name), content);
    return join(folder.path, name);
  };
  const run = (args, runtime) => runFreshet(["import", ...args], settings, runtime).exited;
  return { ...folder, settings, file, run };
}

const ordersCsv = (amounts) =>
  ["id,total_amount,create_time", ...amounts.map((amount, id) => `${id},${amount},${NOON}`)].join("\n");
const changeNow = (id, total_amount) =>
  update(
    "order_info",
    order(id, { total_amount }),
    { total_amount: 0 },
    { ts: Math.floor(Date.now() / 1000) },
  );

test.each(Object.keys(RUNTIMES))(
  "with no server, files go where their names say, and no secret is stored: %s",
  async (runtime) => {
    using here = workplace();
    const gbk = Buffer.concat([Buffer.from("ID;Name\r\n1;"), Buffer.from("bafec4cf", "hex")]);
    const orders = here.file("Order Info 2024-03.csv.gz", gzipSync(`${ordersCsv([1, "x", 2])}\n`));
    const files = [
      orders,
      here.file("applog.json", JSON.stringify([page("a"), page("b")], null, 2)),
      here.file("base_province.csv", gbk),
      here.file("user_info.csv", 'id,E-Mail,Nick Name\n1,SECRET,SECRET\n2,SECRET\n3,"SECRET,x'),
    ];
    const { code, stdout, stderr } = await here.run([...files, "--encoding", "gbk"], RUNTIMES[runtime]);
    expect(stdout).toContain("The model does not read email, nick_name");
    expect(stdout).toContain("In all: 6 accepted, 3 rejected");
    expect(stderr).toContain(
      `${orders}: Cannot read order_info 1: total_amount must be a decimal, got "x" (line 3)`,
    );
    expect(code).toBe(2);

    await using shop = await openWarehouse(here.settings);
    expect(await shop.rows("orders", ["count", "amount"])).toEqual([[2, 3]]);
    expect(await shop.rows("page_views", ["count"])).toEqual([[2]]);
    expect(JSON.stringify(await shop.rows("provinces", [], ["name"]))).toContain("湖南");
    const letters = await shop.get("/v1/dead-letters");
    expect(letters).toContainEqual(expect.objectContaining({ origin: orders, line: 3 }));
    const { entries } = await shop.freshet.warehouse.parts.log.read({}, { bytesMax: Infinity });
    const stored = readdirSync(here.settings.FRESHET_DATA_DIR, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"));
    expect(JSON.stringify([entries, letters, stderr, stored])).not.toContain("SECRET");
  },
);

test("a file imported again yields to later changes, even as a copy, and an edited one wins", async () => {
  using here = workplace();
  await using server = await startProcess({ ...here.settings, FRESHET_ADMIN_TOKEN: "" });
  const amounts = async () =>
    (await server.rows("orders", ["amount"], ["order_id"])).map(([, amount]) => amount);
  const original = here.file("order_info.csv", ordersCsv([1, 2]));
  expect(await here.run([original])).toMatchObject({ code: 0, stderr: "" });
  await server.send("cdc", [changeNow(0, 5)]);
  const changedMs = Date.now();
  await Bun.sleep(1000 - (changedMs % 1000));

  const copy = here.file("copy.gz", gzipSync(`\ufeff${ordersCsv([1, 2]).replaceAll("\n", "\r\n")}`));
  expect((await here.run([copy, "--into", "cdc/order_info"])).stdout).toContain("imported before");
  expect(await amounts()).toEqual([5, 2]);
  await here.run([here.file("order_info (1).csv", ordersCsv([7, 8])), original]);
  expect(await amounts()).toEqual([7, 8]);
  await here.run([here.file("order_info.2020.csv", ordersCsv([0, 0, 3])), "--as-of", "2020-01-01"]);
  expect(await amounts()).toEqual([7, 8, 3]);
  await here.run([original, "--as-of", "now"]);
  expect(await amounts()).toEqual([1, 2, 3]);
});

test("changes with no time of their own, imported again, revive no row", async () => {
  using here = workplace();
  await using server = await startProcess(here.settings);
  const flink = { database: "shop", table: "order_info", type: "insert", before: {} };
  const lines = [1, 2].map((id) => JSON.stringify({ ...flink, after: order(id) }));
  const path = here.file("cdc.jsonl", lines.join("\n"));
  await here.run([path]);
  await server.send("cdc", [{ ...flink, type: "delete", before: order(1), after: {} }]);
  const { stdout } = await here.run([path]);
  expect(await server.rows("orders", [], ["order_id"])).toEqual([["2"]]);
  expect(stdout).toContain("imported before");
});

test("a JSON row's names are matched as a header's are, secrets too", async () => {
  await using shop = await openWarehouse();
  const row = { ID: 1, TotalAmount: 9, total_amount: 5, "Create Time": NOON };
  await shop.post("/v1/ingest/cdc/order_info?wait=true", JSON.stringify(row));
  expect(await shop.rows("orders", ["amount"], ["order_id"])).toEqual([["1", 5]]);
  await shop.post(
    "/v1/ingest/cdc/user_info?wait=true",
    '{"id": 1, "E-Mail": "SECRET", "phoneNum": "SECRET"}',
  );
  const { entries } = await shop.freshet.warehouse.parts.log.read({}, { bytesMax: Infinity });
  expect(entries.at(-1).records).toEqual(['{"id":1,"email":null,"phone_num":null}']);
});

test("an import that was killed is finished by the next, under its first date", async () => {
  using here = workplace();
  await using server = await startProcess(here.settings);
  const wide = ordersCsv(Array(6000).fill(1)).replaceAll(/$/gm, (_, at) =>
    at < 30 ? ",note" : `,${"x".repeat(4000)}`,
  );
  const path = here.file("order_info.csv", wide);
  const first = runFreshet(["import", path], here.settings);
  while (!(await server.get("/v1/status")).received["cdc/order_info"]) await Bun.sleep(5);
  first.child.kill("SIGKILL");
  await first.exited;
  await server.send("cdc", [changeNow(0, 11), changeNow(5999, 11)]);
  await Bun.sleep(1000 - (Date.now() % 1000));
  expect((await here.run([path])).code).toBe(0);
  expect(await server.rows("orders", ["count", "amount"])).toEqual([[6000, 6020]]);
});

test("what cannot be read is explained, and a slip in the command line loads nothing", async () => {
  using here = workplace();
  await using server = await startProcess(here.settings);
  const good = here.file("order_info.csv", ordersCsv([1]));
  const slips = await here.run([
    good,
    here.file("order_inf.csv", ""),
    join(here.path, "missing.csv"),
    here.path,
  ]);
  expect(slips.code).toBe(1);
  expect(slips.stderr).toMatch(/Did you mean order_info\?.*\n.*no such file.*\n.*is a folder/);
  expect(await server.rows("orders", ["count"])).toEqual([[0]]);

  const ambiguous = here.file("order_info.1.csv", "id,create_time\n5,03/04/2026");
  const { code, stderr } = await here.run([
    ambiguous,
    here.file("order_info.2.csv", Buffer.from(`id,note,create_time\n6,a,${NOON}\n7,é,${NOON}`, "latin1")),
    here.file("order_info.3.csv.gz", gzipSync(ordersCsv([1, 2, 3])).subarray(0, 40)),
    here.file("order_info.xlsx", "PK\x03\x04"),
    good,
  ]);
  expect(stderr).toMatch(
    /--date-order dmy or mdy.*line 2.*\n.*not UTF-8.*--encoding.*\n.*gzip.*\n.*save the sheet as CSV/,
  );
  expect(code).toBe(1);
  await here.run([ambiguous, "--date-order", "dmy"]);
  expect(await server.rows("orders", [], ["order_id", "time"])).toEqual([
    ["0", "2024-03-05T12:00:00+08:00"],
    ["5", "2026-04-03T00:00:00+08:00"],
  ]);
});

test.each([
  ["order_detail_coupon.csv", undefined, "cdc/order_detail_coupon"],
  ["x/OrderDetail20240305.jsonl.gz", undefined, "cdc/order_detail"],
  ["base_category1 - Copy.tsv", undefined, "cdc/base_category1"],
  ["applog.2024-03-05.log", undefined, "applog"],
  ["order_info.json", "cdc", "cdc"],
  ["order_info.csv", "cdc", "cdc/order_info"],
  ["a.csv", "order_info", "cdc/order_info"],
  ["a.csv", "cdc/stock", "cdc/stock"],
  ["order_detail_archive.csv", undefined, /no source or table named order_detail_archive/],
  ["a.csv", "applog", /takes JSON/],
  ["a.csv", "cdx/order_info", /Did you mean/],
])("%s with --into %s goes to %s", (path, into, expected) => {
  const find = () =>
    destinationOf(path, into, { sources: commerce.sources, tables: commerce.sourceTables.map(layoutOf) })
      .name;
  if (typeof expected === "string") expect(find()).toBe(expected);
  else expect(find).toThrow(expected);
});

test.each(Object.keys(RUNTIMES))(
  "a file large enough for a thread of its own is read as any other: %s",
  async (runtime) => {
    using here = workplace();
    const rows = Array.from(
      { length: 9000 },
      (_, id) => `${id},${id === 8000 ? "x" : 1},${NOON},${"n".repeat(1000)}`,
    );
    const csv = ["id,total_amount,create_time,note", ...rows].join("\n");
    const files = [
      here.file("order_info.csv", csv),
      here.file("order_info-2.csv", Buffer.concat([Buffer.from(csv), Buffer.from("bafe", "hex")])),
    ];
    const { code, stdout, stderr } = await here.run(files, RUNTIMES[runtime]);
    expect(stdout).toContain("8,999 accepted, 1 rejected");
    expect(stdout).toContain("The model does not read note");
    expect(stderr).toContain('total_amount must be a decimal, got "x" (line 8002)');
    expect(stderr).toContain(`${files[1]}: Cannot read the text: it is not UTF-8`);
    expect(code).toBe(1);
    await using shop = await openWarehouse(here.settings);
    expect(await shop.rows("orders", ["count", "amount"])).toEqual([[8999, 8999]]);
  },
);

test("small tables go first, and the files of one table in the order given", async () => {
  using here = workplace();
  const { stdout } = await here.run([
    here.file("order_info-1.csv", ordersCsv([1, 1, 1])),
    here.file("order_info-2.csv", ordersCsv([5])),
    here.file("base_province.csv", "id,name\n1,Hunan"),
  ]);
  expect(stdout.match(/[\w-]+(?=\.csv ->)/g)).toEqual(["base_province", "order_info-1", "order_info-2"]);
  await using shop = await openWarehouse(here.settings);
  expect(await shop.rows("orders", ["amount"])).toEqual([[7]]);
});
