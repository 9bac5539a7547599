import { describe, expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  bridge,
  changeSource,
  closing,
  countDistinct,
  cube,
  eventSource,
  extend,
  id,
  integer,
  label,
  ModelError,
  max,
  model,
  money,
  ratio,
  replace,
  runningTotal,
  sum,
  table,
  time,
  withColumns,
} from "../../modules/model/mod.ts";
import { ROOT } from "../support/process.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";
import { MISSPELT } from "./misspelt.ts";

test.each(Object.entries(MISSPELT))("a misspelt name in a %s is refused", (_, declare) => {
  expect(declare).toThrow(/^Cannot .*(dais|titel)/);
});

test("a model with a misspelt column in a function does not start, and the error lists the columns", async () => {
  using folder = scratchFolder();
  const path = join(folder.path, "model.ts");
  writeFileSync(
    path,
    `import { changeSource, id, model, table } from "${join(ROOT, "modules/model/mod.ts")}";
     const from = changeSource("db").table("t", { key: "id", columns: { id: id() } }).filter((row) => row.ID);
     export default model({ tables: [table("t", { grain: "a row", from })] });`,
  );
  await expect(openWarehouse({ FRESHET_MODEL: path })).rejects.toThrow(
    'Cannot use the column "ID" in a filter: the columns there are id',
  );
});

describe("a ModelError says", () => {
  const db = changeSource("db");
  const source = (name, columns) => db.table(name, { key: "id", columns: { id: id(), ...columns } });
  const stored = (name, from, time) => table(name, { grain: "a row", from, time });
  const sales = source("sales", { shop: label(), total: money(), at: time() });
  const [sold, shops] = [stored("sold", sales, "at"), stored("shops", source("shops").history())];
  const clicks = eventSource("web", { columns: {} }).records();
  const measuring = (measures, from = sold) =>
    model({ cubes: [cube("c", from, { dimensions: [], measures })] });
  const bridging = (options) => bridge(sold, { on: "id", by: "id", take: "shop", ...options });

  test.each(
    Object.entries({
      "aggregate events, which may come twice": () => clicks.aggregate({ by: "event_id" }),
      "keep m in an aggregate: max does not add up": () =>
        sales.aggregate({ by: "shop", totals: { m: max("total") } }),
      "have two columns named shop": () => sales.aggregate({ by: "shop", totals: { shop: sum("total") } }),
      "compute c.r: there is no measure d.count": () => measuring({ r: ratio("count", "d.count") }),
      "compute c.r: c.r must be a number, and not itself a ratio": () =>
        measuring({ r: ratio("r", "count") }),
      "compute c.r: n is not a count or a sum": () =>
        measuring({ n: countDistinct("shop"), r: runningTotal("n") }),
      "compute c.r: its table needs a time": () => measuring({ r: runningTotal("count") }, shops),
      "compute c.r: its table needs history": () => measuring({ r: closing("count") }),
      "use sold as a bridge": () => bridging({ weight: "shop" }),
      "bridge c.shop: it needs a new name": () =>
        cube("c", sold, { dimensions: ["shop"], bridges: { shop: bridging() } }),
      "replace sold: map shop, at to a column, a function or null": () =>
        replace(sold, source("t", { total: money() })),
      "replace sold: total must be decimal(2), not integer": () =>
        replace(sold, sales, { total: integer().from(() => 1) }),
      "replace sold: its key (id) must be mapped to the key": () => replace(sold, sales, { id: "shop" }),
      "replace sold: it takes keyed rows": () => replace(sold, clicks),
      "replace shops: it takes a .history()": () => replace(shops, sales),
      "replace sold: it is not in the model": () => extend(model({}), { replace: [replace(sold, sales)] }),
      "leave out x: the checks and reports are": () => extend(model({}), { without: ["x"] }),
      "add columns to t: it is not read straight": () => withColumns(stored("t", sales.filter(Boolean)), {}),
    }),
  )("Cannot %s", (message, declare) => {
    expect(declare).toThrow(ModelError);
    expect(declare).toThrow(`Cannot ${message}`);
  });
});
