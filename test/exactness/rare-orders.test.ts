// Orders of arrival that only a few seeds in a hundred reach, cut down to the records that matter.
import { expect, test } from "bun:test";
import { openWarehouse } from "../support/warehouse.ts";

const create_time = "2021-01-01 00:00:00";

const maxwell = (table) => (type, ts, data, rest) => ({ database: "gmall", table, type, ts, data, ...rest });
const [cart, complaint] = ["cart_info", "complaint_info"].map(maxwell);

/** The id and user of each row of a cube, once the records have come in a batch each. */
async function usersAfter(cube, id, records) {
  await using warehouse = await openWarehouse();
  for (const record of records) await warehouse.send("cdc", [record]);
  return await warehouse.rows(cube, [], [id, "user_id"]);
}

test("a bootstrap row that overtook its start marker still loses to a change after that start", async () => {
  const rows = await usersAfter("carts", "cart_id", [
    cart("bootstrap-insert", 103, { id: 1, user_id: 11, create_time }),
    cart("bootstrap-start", 100, {}),
    cart("update", 101, { id: 1, user_id: 9, create_time }, { xid: 1, old: { user_id: 11 } }),
  ]);
  expect(rows).toEqual([["1", "9"]]);
});

test("a row that lives within one second stays deleted, though a bootstrap read it in between", async () => {
  const row = { id: 1, user_id: 9, create_time };
  const rows = await usersAfter("complaints", "complaint_id", [
    complaint("delete", 90, row, { xid: 1 }),
    complaint("insert", 100, row, { xid: 2 }),
    complaint("bootstrap-start", 100, {}),
    complaint("bootstrap-insert", 100, row),
    complaint("delete", 100, row, { xid: 3 }),
  ]);
  expect(rows).toEqual([]);
});

test("with nulls left out, a column cleared in the second of its row's delete stays null", async () => {
  const rows = await usersAfter("carts", "cart_id", [
    cart("insert", 100, { id: 1, user_id: 11, create_time }, { xid: 1 }),
    cart("update", 101, { id: 1, create_time }, { xid: 2, old: { user_id: 11 } }),
    cart("delete", 101, { id: 1, create_time }, { xid: 3 }),
  ]);
  expect(rows).toEqual([["1", null]]);
});

test("with nulls left out, a row that changes key takes nothing from its old key's next row", async () => {
  const rows = await usersAfter("complaints", "complaint_id", [
    complaint("insert", 200, { id: 1, user_id: 11, create_time }, { xid: 2 }),
    complaint("update", 100, { id: 2, create_time }, { xid: 1, old: { id: 1 } }),
  ]);
  expect(rows).toEqual([
    ["1", "11"],
    ["2", null],
  ]);
});

test("a Canal repeat is dropped when only a column that the model ignores shows it to be one", async () => {
  const canal = (data, old) => ({
    database: "gmall",
    table: "cart_info",
    type: "UPDATE",
    es: 100_000,
    isDdl: false,
    data: [{ id: "1", create_time, ...data }],
    old: [old],
  });
  const away = canal({ user_id: "11", remark: "x" }, { user_id: "9" });
  const rows = await usersAfter("carts", "cart_id", [
    canal({ user_id: "9", remark: "x" }, { user_id: "8" }),
    away,
    canal({ user_id: "9", remark: "y" }, { user_id: "11", remark: "x" }),
    away,
  ]);
  expect(rows).toEqual([["1", "9"]]);
});

test("a row that changes its key twice, in minimal images, takes a change that comes late for its first", async () => {
  const rows = await usersAfter("complaints", "complaint_id", [
    complaint("update", 103, { id: 3 }, { xid: 4, old: { id: 2 } }),
    complaint("update", 102, { id: 2 }, { xid: 3, old: { id: 1 } }),
    complaint("insert", 100, { id: 1, user_id: 11, create_time }, { xid: 1 }),
    complaint("update", 101, { id: 1, user_id: 9 }, { xid: 2 }),
  ]);
  expect(rows).toEqual([["3", "9"]]);
});

test("a row that has left its key takes nothing from the next to have it, in the same second", async () => {
  const rows = await usersAfter("complaints", "complaint_id", [
    complaint("insert", 100, { id: 1, user_id: 11, create_time }, { xid: 1 }),
    complaint("update", 102, { id: 2 }, { xid: 2, old: { id: 1 } }),
    complaint("insert", 102, { id: 1, user_id: 9, create_time }, { xid: 3 }),
  ]);
  expect(rows).toEqual([
    ["1", "9"],
    ["2", "11"],
  ]);
});
