import { expect, test } from "bun:test";
import { testDriver } from "../../api/testing.ts";
import { commerce, orderInfo, orderTables, pages } from "../../modules/commerce/mod.ts";
import {
  changeSource,
  extend,
  id,
  label,
  model,
  money,
  replace,
  report,
  sum,
  table,
  text,
} from "../../modules/model/mod.ts";
import { fingerprintOf } from "../../modules/runtime/mod.ts";
import { DAY, order, page } from "../support/records.ts";

test("a table or a shared stream may be replaced by a version of itself, and the base is left as it was", async () => {
  const before = fingerprintOf(commerce);
  const own = report("funnel", {
    description: "",
    columns: { step: text() },
    run: async () => [{ step: "own" }],
  });
  const extended = extend(commerce, {
    replace: [
      replace(orderInfo, orderInfo.rows(), { order_status: label().from((row) => `100${row.order_status}`) }),
      replace(
        pages,
        pages.filter((row) => row.channel !== "robot"),
      ),
    ],
    keepDeleted: orderTables,
    reports: [own],
    without: ["hourly", commerce.checks[0].name],
  });
  expect(fingerprintOf(commerce)).toEqual(before);
  expect(extended.tables.map(({ name }) => name)).toEqual(commerce.tables.map(({ name }) => name));
  expect([extended.checks.length, extended.reports.length]).toEqual([
    commerce.checks.length - 1,
    commerce.reports.length - 1,
  ]);
  expect(
    extended.checks.flatMap((check) => check.tables).filter((own) => !extended.tables.includes(own)),
  ).toEqual([]);

  await using shop = await testDriver(extended);
  await shop.insert("order_info", [order(1, { order_status: 2 }), order(2, { order_status: 1 })]);
  await shop.delete("order_info", [{ id: 1 }]);
  await shop.send("applog", [page("a"), page("b", undefined, {}, { ch: "robot" })]);
  expect(await shop.report("overview", { date: DAY, status: "paid" })).toMatchObject([
    { orders: 1, page_views: 1, visitors: 1 },
  ]);
  expect(await shop.report("funnel")).toEqual([{ step: "own" }]);
});

test("the driver loads files, keeps the order of changes at one time, and throws what was refused", async () => {
  const db = changeSource("db");
  const tips = db.table("tips", { columns: { waiter: label(), tip: money() } });
  const tables = Object.entries({
    totals: tips.aggregate({ by: "waiter", totals: { tips: sum("tip") } }),
    staff: db.table("staff", { key: "id", columns: { id: id(), name: label() } }),
  }).map(([name, from]) => table(name, { grain: "a row", from }));
  await using cafe = await testDriver(model({ tables }));

  await cafe.load("tips", "waiter,tip\nAda,1.50\nAda,1.50\nBo,90000000000000\nBo,90000000000000");
  expect(await cafe.rows("totals")).toMatchObject([
    { waiter: "Ada", count: 2, tips: 3 },
    { waiter: "Bo", count: 2, tips: null },
  ]);

  const options = { at: "2024-03-05" };
  await cafe.insert("staff", [{ id: 1, name: "b" }], options);
  for (const name of ["c", "a"]) await cafe.update("db/staff", [{ id: 1, name }], options);
  expect(await cafe.rows("staff")).toEqual([{ id: "1", name: "a" }]);

  await expect(cafe.insert("staff", [{ name: "x" }])).rejects.toThrow("its key, id, is missing");
  await expect(cafe.insert("staf", [])).rejects.toThrow("Did you mean staff?");
});
