import { describe, expect, test } from "bun:test";
import { changeSource, id, money, text, time } from "../../model/mod.ts";
import {
  Contents,
  fieldName,
  layoutOf,
  partsOf,
  RECORD_BYTES_MAX,
  recordsIn,
  undeclaredLayout,
} from "../mod.ts";
import { dateReadings } from "./csv-dates.ts";
import { numberReadings } from "./csv-numbers.ts";

const source = changeSource("db", { secrets: ["email"] });
const columns = { id: id(), note: text(), total: money(), at: time(), until: time() };
const SALES = layoutOf(source.table("sales", { key: "id", columns }).spec);
const KEYLESS = layoutOf(source.table("till", { columns }).spec);
const UNDECLARED = undeclaredLayout(source.spec, "other");

async function read(content, layout, options = {}, chunkBytes = 2 ** 20) {
  const bytes = Buffer.from(content);
  const contents = await Contents.open(function* () {
    for (let at = 0; at < bytes.length; at += chunkBytes) yield bytes.subarray(at, at + chunkBytes);
  }, options.encoding);
  return (await Array.fromAsync(partsOf(contents, layout, options))).flatMap((part) => [...recordsIn(part)]);
}
const rows = async (...args) => (await read(...args)).map(({ text, problem }) => problem ?? JSON.parse(text));
const column = async (name, ...args) =>
  (await rows(...args)).map((row) => (typeof row === "string" ? row : row[name]));

describe("CSV", () => {
  test("rows and their lines are the same wherever the chunks are cut", async () => {
    const csv =
      'Sales\r\n\r\nid,note\r\n1,"绿\r\n茶, ""x"""\r\n2,"open\r\n\r\n3,"ok"\r\n4,"a"b\r\nid,note\r\n5,5" nail\r\n6,"';
    const expected = [
      { line: 4, text: '{"id":1,"note":"绿\\n茶, \\"x\\""}' },
      { line: 6, text: "", problem: expect.stringContaining("quote") },
      { line: 8, text: '{"id":3,"note":"ok"}' },
      { line: 9, text: "", problem: expect.stringContaining("quote") },
      { line: 11, text: '{"id":5,"note":"5\\" nail"}' },
      { line: 12, text: "", problem: expect.stringContaining("quote") },
    ];
    for (const chunkBytes of [1, 2, 3, 7, 1000]) {
      for (const bytes of [
        csv,
        Buffer.from(`\ufeff${csv}`, "utf16le"),
        Buffer.from(`\ufeff${csv}`, "utf16le").swap16(),
      ])
        expect(await read(bytes, SALES, {}, chunkBytes)).toEqual(expected);
    }
  });

  test("two stray quotes do not swallow the rows between them", async () => {
    expect(await column("id", 'id,note,total\n1,"a,1\n2,b,1\n3,c,1"\n4,d,1', SALES)).toEqual([
      expect.stringContaining("quote"),
      2,
      3,
      4,
    ]);
  });

  test("a quoted cell may follow a space, and hold the delimiter", async () => {
    const csv = 'id, note, total\n1, "b, ""c"", d", 2\n2, "e", "1,200.50"\n3, "f, g, 4\n4, 5" nail, 6';
    expect(await rows(csv, SALES)).toEqual([
      { id: 1, note: 'b, "c", d', total: "2" },
      { id: 2, note: "e", total: "1200.50" },
      "it has 4 cells, and the header has 3",
      { id: 4, note: '5" nail', total: "6" },
    ]);
  });

  test("a long cell is read, and an endless line or quote costs one row", async () => {
    const long = "x\n".repeat(200_000).trim();
    const filler = `9,${"y".repeat(RECORD_BYTES_MAX / 2)}\n`.repeat(3);
    const records = await read(
      `id,note\n1,"${long}"\n2,${"x".repeat(2 * RECORD_BYTES_MAX)}\n3,"\n${filler}4,z`,
      SALES,
    );
    expect(JSON.parse(records[0].text).note).toBe(long);
    expect(records.map(({ line, problem }) => [line, problem?.slice(0, 14)])).toEqual([
      [2, undefined],
      [200_002, "it is too long"],
      [200_003, "a quote is nev"],
      ...[4, 5, 6, 7].map((line) => [200_000 + line, undefined]),
    ]);
  });

  test("a date is settled by any other in its column, however far down, or else by another column", async () => {
    const far = `id,at\n1,03/04/2026\n${"2,\n".repeat(50_000)}3,04/25/2026`;
    expect((await rows(far, SALES))[0].at).toBe("2026-03-04");
    expect(await column("at", "id,at,until\n1,03/04/2026,25/04/2026", SALES)).toEqual(["2026-04-03"]);
  });

  test("what the file leaves open, or contradicts, needs an option", async () => {
    const open = "id,at\n1,03/04/2026\n2,05/05/2026";
    expect(await column("at", open, SALES)).toEqual([
      expect.stringContaining("--date-order dmy or mdy"),
      "2026-05-05",
    ]);
    expect(await column("at", open, SALES, { date_order: "mdy" })).toEqual(["2026-03-04", "2026-05-05"]);
    const mixed = "id,at\n1,03/04/2026\n2,25/04/2026\n3,04/25/2026";
    expect((await rows(mixed, SALES))[0]).toContain("does not settle");
    expect((await rows(mixed, SALES, { date_order: "dmy" }))[2]).toContain("does not fit --date-order dmy");
  });

  test("a last row of totals, and a count of days, are refused by name", async () => {
    expect(await column("id", "id,total,at\n1,2,45356.5\n2,3,\nTotal,5,\n,,\n", SALES)).toEqual([
      expect.stringContaining("count of days"),
      2,
      expect.stringContaining("row of totals"),
    ]);
    expect(await column("note", "note,total\nShell,2\nTotal,5", KEYLESS)).toEqual(["Shell", "Total"]);
  });

  test("an option also settles a mark before three digits", async () => {
    const totals = (csv, options) => column("total", csv, SALES, options);
    expect(await totals("id\ttotal\n1\t1.200\n2\t0,5")).toEqual(["1200", "0.5"]);
    expect(await totals('id,total\n1,"1,200"\n2,0.5')).toEqual(["1200", 0.5]);
    expect(await totals("id,total\n1,1.200")).toEqual(["1.200"]);
    expect(await totals("id\ttotal\n1\t1.200")).toEqual([expect.stringContaining("--decimal-mark")]);
    expect(await totals("id,total\n1,1.200", { decimal_mark: "comma" })).toEqual(["1200"]);
  });

  test.each([
    ["5 Mar 2024", "2024-03-05"],
    ["05-Mar-24", "2024-03-05"],
    ["Tuesday, March 5th, 2024 at 12:05 AM", "2024-03-05 00:05:00"],
    ["Tue, 05 Mar 2024 12:00:00 GMT", "2024-03-05 12:00:00Z"],
    ["2024年3月5日 下午1:02:03", "2024-03-05 13:02:03"],
    ["2024/3/5 9:00", "2024-03-05 09:00:00"],
    ["20240305", "2024-03-05"],
    ["20240305120001", "2024-03-05 12:00:01"],
    ["25.12.1985", "1985-12-25"],
    ["12/25/85 1:00 pm", "1985-12-25 13:00:00"],
    ["2024-13-05", undefined],
    ["30/02/2024", undefined],
    ["March 2024", undefined],
  ])("the date %s is %s", (cell, plain) => {
    expect([...dateReadings(cell).values()]).toEqual(plain ? [plain] : []);
  });

  test.each([
    ["$1,234.50", "1234.50"],
    ["-1.234,50 €", "-1234.50"],
    ["(12.50)", "-12.50"],
    ["1'234.5", "1234.5"],
    ["12,34,567", "1234567"],
    ["0,125", "0.125"],
    ["1,5E+3", "1.5E+3"],
    ["1,2,3", undefined],
    ["12%", undefined],
  ])("the number %s is %s", (cell, plain) => {
    expect([...numberReadings(cell).values()]).toEqual(plain ? [plain] : []);
  });

  test("a table that nothing declares keeps every column but its secrets, under plain names", async () => {
    const csv =
      "Export of March;;;;;;\nMade by: Ann, Sales\n;Order ID;unitPrice;名称;Note;note;E-Mail\n0;1;2,50;茶;NULL;b;a@b.c";
    expect(await rows(csv, UNDECLARED)).toMatchObject([
      { column_1: "0", order_id: "1", unit_price: "2,50", 名称: "茶", note: null, note_6: "b", email: null },
    ]);
    expect(await rows("Code\nA\nB", UNDECLARED)).toMatchObject([{ code: "A" }, { code: "B" }]);
    await expect(read("1,a@b.c\n2,d@e.f", UNDECLARED)).rejects.toThrow("needs a header");
    expect(["customerID", "HTTPStatus", "SKUs", " Total (€) "].map(fieldName)).toEqual([
      "customer_id",
      "http_status",
      "skus",
      "total",
    ]);
  });
});

test("a JSON row's names are spelled as the model's, however many rows before it needed no change", async () => {
  const odd = [
    '{"ID":1,"note":"a"}',
    '{"id":1, \t"Note" : "a"}',
    '{"id":1,"\\u004eote":"a"}',
    '{"id":1,"x":"\\"","note ":"a"}',
  ];
  const found = await rows(odd.flatMap((row) => ['{"id":1,"note":"a","x":"y"}', row]).join("\n"), SALES);
  expect(found).toMatchObject(Array(8).fill({ id: 1, note: "a" }));
});

test("rows with no key get the same keys in any order, spelling or format, whatever their secrets", async () => {
  const keys = async (content) => (await column("_row_key", content, KEYLESS)).sort();
  const clean = await keys(
    "id,total,at,email\n7,2.50,2024-03-25 12:00:00,a\n7,2.50,2024-03-25 12:00:00,b\n8,,,c",
  );
  expect(new Set(clean).size).toBe(3);
  expect(await keys("At;Total;ID\r\n;NULL;8.0\r\n25.3.2024 12:00;2,5;7\r\n25.3.2024 12:00;2,5;7")).toEqual(
    clean,
  );
  const row = { total: 2.5, id: 7, at: "2024-03-25T12:00" };
  expect(await keys(JSON.stringify([row, { id: 8 }, row], null, 2))).toEqual(clean);
  expect(await keys("id,other\n8,x")).not.toContain(clean.find((key) => key.endsWith("-1")));
});

describe("JSON of more than is held at once", () => {
  const records = Array.from({ length: 3000 }, (_, at) => ({ at, inner: [{ text: '\\"],'.repeat(800) }] }));
  const tooLong = { inner: [{ text: "},{".repeat(5 * 2 ** 20) }] };
  const all = records.toSpliced(1500, 0, tooLong);
  test.each([
    ["lines", () => all.map((record) => JSON.stringify(record)).join("\r\n"), 3001],
    ["an array on one line", () => JSON.stringify(all), 1],
    ["an indented array", () => JSON.stringify(all, null, 2), 2 + 8 * 2999 + 7],
    [
      "an array with no indents",
      () => JSON.stringify(records, null, 1).replaceAll(/^ +/gm, ""),
      2 + 8 * 2999,
    ],
  ])("%s", async (_, make, lastLine) => {
    const content = make();
    const found = await read(`\ufeff${content}`, null, {}, 999_983);
    expect(found.filter(({ problem }) => !problem).map(({ text }) => JSON.parse(text))).toEqual(records);
    expect(found.length).toBe(content.includes("},{},{") ? 3001 : 3000);
    expect(found.at(-1).line).toBe(lastLine);
  });
});
