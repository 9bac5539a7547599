import { afterAll, expect, test } from "bun:test";
import { testDriver } from "freshet/testing";
import model from "./facts.ts";

const shop = await testDriver(model);
afterAll(() => shop[Symbol.asyncDispose]());

test("transactions outlive the source's deletes, and their aggregate follows each correction", async () => {
  await shop.insert(
    "payments",
    [1, 2, 3].map((id) => ({ id, branch: "north", amount: id, at: `2024-03-05 1${id}:00` })),
  );
  await shop.update("payments", [{ id: 3, branch: "south", amount: 3.5 }]);
  await shop.delete("payments", [{ id: 1 }]);
  expect(await shop.values({ measures: ["payments.count", "payments.amount"] })).toEqual([[3, 6.5]]);
  expect(await shop.rows("dws_repair_branch_day")).toMatchObject([
    { branch: "north", day: "2024-03-05T00:00:00+00:00", count: 2, amount: 3 },
    { branch: "south", day: "2024-03-05T00:00:00+00:00", count: 1, amount: 3.5 },
  ]);
});

test("an accumulating snapshot has the steps reached so far", async () => {
  await shop.insert("steps", [{ id: 1, job_id: 1, step: "fixed", at: "2024-03-06 10:00" }]);
  await shop.insert("jobs", [{ id: 1, opened: "2024-03-05 09:00" }]);
  expect(await shop.rows("dws_repair_job")).toMatchObject([
    { fixed: "2024-03-06T10:00:00+00:00", collected: null },
  ]);
});

test("a factless table is counted", async () => {
  await shop.insert(
    "shifts",
    [5, 6, 6].map((day) => ({ mechanic: "Ada", start: `2024-03-0${day} 08:00` })),
  );
  expect(await shop.values({ dimensions: ["shifts.mechanic"], measures: ["shifts.count"] })).toEqual([
    ["Ada", 2],
  ]);
});
