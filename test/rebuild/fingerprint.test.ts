import { afterAll, expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadModel } from "../../api/wiring/load-model.ts";
import { commerce } from "../../modules/commerce/mod.ts";
import { changesBetween } from "../../modules/rebuild/changes.ts";
import { logicOf, recipeOf } from "../../modules/rebuild/mod.ts";
import { ROOT } from "../support/process.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";
import { KIT, writeModel } from "./bank.ts";

const folder = scratchFolder();
afterAll(() => folder[Symbol.dispose]());

const FILES = {
  "rates.json": '{"usual": 19}',
  "floor.txt": "555",
  "codes.ts": `export const CODES = { paid: "2", lost: "9" };
    export const UNUSED = 1;
    import { readFileSync } from "node:fs";
    const FLOOR_FILE = new URL("floor.txt", import.meta.url);
    export const floor = Number(readFileSync(FLOOR_FILE, "utf8"));
    export const weights = new Map<string, number>();
    weights.set("heavy", 3);
    export enum Tier { Low = 1, High = 2 }`,
  "index.ts": 'export * from "./codes.ts"; export { default as rates } from "./rates.json";',
  "model.ts": `import { changeSource, cube, flag, id, integer, label, model, report, sum, table } from ${KIT};
    import { CODES as codes, floor, rates, Tier, weights } from "./index.ts";
    const db = changeSource("db");
    const is = (code: string) => flag().from((row: { status: string }) => row.status === code);
    const up = integer().from((row) => row.net + 1);
    const down = integer().from((row) => Math.max(floor, row.net - 1));
    function taxOf(net: number): number { return Math.round(net * rates.usual * Number(process.env.TAX_SCALE ?? 1)); }
    const sales = table("sales", {
      grain: "one row per sale",
      from: db.table("sales", { key: "id", columns: { id: id(), status: label(), net: integer().at("amount") } })
        .filter((row) => row.net > 0)
        .derive({ paid: is(codes.paid), tax: integer().from((row) => taxOf(row.net)), above: up, below: down,
          weight: integer().from((row) => weights.get(row.status) ?? Tier.Low) }),
    });
    const shops = table("shops", { grain: "one row per shop", from: db.table("shops", { key: "id", columns: { id: id() } }) });
    export default model({ tables: [sales, shops], cubes: [cube("sales", sales, { dimensions: [] })] });`,
};

async function recipeWith(...edits) {
  const edited = (text) => edits.reduce((all, [old, now]) => all.replace(old, now), text);
  const files = Object.fromEntries(Object.entries(FILES).map(([name, text]) => [name, edited(text)]));
  expect(edits.length === 0 || !Bun.deepEquals(files, FILES)).toBe(true);
  const path = writeModel(folder.path, files);
  return recipeOf((await import(path)).default, path, { timezone: "UTC", databases: [] });
}

test.each([
  ["a function", "row.net + 1", "row.net + 2", ["sales.above has changed"]],
  ["a helper", "Math.round", "Math.floor", ["sales.tax has changed"]],
  ["a constant in another file", 'paid: "2"', 'paid: "3"', ["sales.paid has changed"]],
  ["an argument that is closed over", "is(codes.paid)", "is(codes.lost)", ["sales.paid has changed"]],
  ["a JSON file", "19", "20", ["sales.tax has changed"]],
  ["a file that it reads", "555", "556", ["sales.below has changed"]],
  ["a statement that fills a map", '"heavy", 3', '"heavy", 4', ["sales.weight has changed"]],
  ["an enum", "Low = 1", "Low = 0", ["sales.weight has changed"]],
  ["a filter", "row.net > 0", "row.net >= 0", ["A rule behind sales has changed"]],
  ["a field", 'at("amount")', 'at("total")', ["sales.net has changed"]],
  ["a column", "{ id: id() }", "{ id: id(), city: label() }", ["shops.city is new"]],
  ["a table", "[sales, shops]", "[sales]", ["shops is no longer stored"]],
  [
    "which rule is whose",
    "up, below: down",
    "down, below: up",
    ["sales.above has changed", "sales.below has changed"],
  ],
  ["a comment", "const db", "/** The shop. */\n\n  const   db", []],
  ["types", "(row) => row.net > 0", "(row: any): boolean => (row.net! as number) > 0", []],
  ["quotes", '"heavy"', "'heavy'", []],
  ["a grain", "one row per sale", "a sale", []],
  ["a constant that no rule uses", "UNUSED = 1", "UNUSED = 2", []],
  ["a cube", "dimensions: []", 'dimensions: ["status"], measures: { net: sum("net") }', []],
  ["the order of the tables", "[sales, shops]", "[shops, sales]", []],
  [
    "a report",
    "cubes:",
    'reports: [report("r", { description: "", columns: {}, run: async () => [] })], cubes:',
    [],
  ],
])("a change of %s", async (_, old, now, changes) => {
  expect(changesBetween(await recipeWith(), await recipeWith([old, now]))).toEqual(changes);
});

test("a variable of the environment that a rule reads is part of it", async () => {
  const before = await recipeWith();
  process.env.TAX_SCALE = "2";
  const after = await recipeWith(["const db", "const  db"]).finally(() => delete process.env.TAX_SCALE);
  expect(changesBetween(before, after)).toEqual(["sales.tax has changed"]);
});

test("a table that a function declares changes with what its caller gives", async () => {
  const made = (least) =>
    recipeWith(
      ["const sales = table(", "const make = (least) => table("],
      ["row.net > 0", "row.net > least"],
      ["const shops", `const sales = make(${least}); const shops`],
    );
  expect(changesBetween(await made(1), await made(2))).toEqual(["A rule behind sales has changed"]);
});

test("a rule that rests on a variable changes with whatever sets it", async () => {
  const set = (least) =>
    recipeWith(
      ["row.net > 0", "row.net > least"],
      ["const shops", `let least; const set = (least = ${least}); const shops`],
    );
  expect(changesBetween(await set(1), await set(2))).toEqual(["A rule behind sales has changed"]);
});

test("a rule that replaces a table of commerce is noticed, and a cube that is added to it is not", async () => {
  const extended = async (status, dimension) => {
    const path = writeModel(folder.path, {
      "model.ts": `import { cube, extend, label, replace } from ${KIT};
        import { commerce } from "freshet/commerce";
        const [orders] = commerce.tables.filter(({ name }) => name === "dwd_trade_order");
        const mapped = orders.rows().derive({ order_status: label().from(() => "${status}") });
        export default extend(commerce, {
          replace: [replace(orders, mapped)],
          cubes: [cube("mine", orders, { dimensions: ["${dimension}"] })],
        });`,
    });
    return recipeOf(await loadModel(path), path, { timezone: "UTC", databases: [] });
  };
  const first = await extended("1001", "user_id");
  expect(changesBetween(first, await extended("1002", "user_id"))).toContain(
    "dwd_trade_order.order_status has changed",
  );
  expect(changesBetween(first, await extended("1001", "order_id"))).toEqual([]);
});

test("a running warehouse goes by the source of its model", async () => {
  await using shop = await openWarehouse();
  const parameters = new URLSearchParams({
    mode: "keep-rows",
    fingerprint: await logicOf(commerce, undefined),
  });
  expect((await shop.post(`/v1/rebuild?${parameters}`)).status).toBe(202);
});

test("commerce has the same fingerprint on Deno, in a package, and with other reports", async () => {
  const copy = join(folder.path, "some where", "node_modules", "freshet");
  const script = `import { commerce } from "./modules/commerce/mod.ts";
    import { logicOf } from "./modules/rebuild/mod.ts";
    console.log(await logicOf(commerce, undefined));`;
  const install = (path) => {
    mkdirSync(path, { recursive: true });
    for (const part of ["modules", "package.json", "deno.json"])
      cpSync(join(ROOT, part), join(path, part), { recursive: true });
    symlinkSync(join(ROOT, "node_modules"), join(path, "node_modules"));
    writeFileSync(join(path, "print.ts"), script);
    writeFileSync(join(path, "modules/commerce/ads/funnel.ts"), "\nexport const MORE = 1;", { flag: "a" });
    return path;
  };
  const print = (cwd, ...command) =>
    String(execFileSync(command[0], [...command.slice(1), "print.ts"], { cwd })).trim();
  const here = await logicOf(commerce, undefined);
  expect(print(install(copy), process.execPath)).toBe(here);
  expect(print(install(join(folder.path, "checkout")), "deno", "run", "--allow-all")).toBe(here);
});
