import { expect, test } from "bun:test";
import { startProcess } from "../support/process.ts";
import { canal, debezium, insert, ms, NOON, order, update } from "../support/records.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";

const driftOf = async (shop) => (await shop.get("/v1/status")).drift;
const finding = (column, change, from, to) => ({ column, change, from, to, since: expect.any(String) });

test("nulls, minimal images, files and each tool's way of writing values are no drift", async () => {
  await using shop = await openWarehouse();
  const full = (id, rest) => order(id, { weight: 3, memo: "12", sent: NOON, extra: null, ...rest });
  await shop.post("/v1/ingest/cdc/order_info", `id,total_amount,create_time\n8,1,${NOON}\n9,much,${NOON}`);
  await shop.send("cdc", [
    update("order_info", { id: 1, order_status: "1002" }, { order_status: "1001" }),
    insert("order_info", full(1)),
    canal("order_info", "INSERT", [full(2, { memo: "soon" })]),
    debezium(
      "order_info",
      "c",
      null,
      full(3, { total_amount: "AxY=", create_time: ms(NOON), sent: ms(NOON) }),
    ),
    insert("order_info", full(4, { weight: null, memo: "later", extra: { a: 1 }, final_total_amount: 5 })),
    insert("order_info", full(5, { weight: "18446744073709551615", extra: "any" })),
    insert("order_info", full(6, { elsewhere: 1 }), { database: "other" }),
  ]);
  expect(await driftOf(shop)).toEqual({});
});

test("new and retyped columns show in the status and once in the log, without a value, until they are accepted", async () => {
  using folder = scratchFolder();
  const drifted = (id) => insert("order_info", order(id, { weight: "heavy", gift: true, email: "a@b.c" }));
  const records = [
    insert("order_info", order(1, { weight: 3 })),
    drifted(2),
    insert("order_info", order(3, { weight: 3 })),
    drifted(4),
  ];
  const order_info = [
    finding("weight", "retyped", "number", "text"),
    finding("gift", "new", null, "number"),
    finding("email", "new", null, null),
  ];
  {
    await using shop = await startProcess({ FRESHET_DATA_DIR: folder.path });
    await shop.send("cdc", records);
    expect(await driftOf(shop)).toEqual({ order_info });
    const { stderr } = await shop.stop();
    expect(stderr.match(/has drifted[^"]*/g)).toEqual([
      "has drifted: its column weight was number, and is now text",
      "has drifted: its column gift is new",
      "has drifted: its column email is new",
    ]);
  }
  await using shop = await openWarehouse({ FRESHET_DATA_DIR: folder.path });
  expect(await driftOf(shop)).toEqual({ order_info });
  await shop.request("/v1/drift/order_info", { method: "DELETE" });
  await shop.send("cdc", records);
  await shop.send("cdc", [insert("order_info", order(5, { total_amount: 1.125 }))]);
  expect(await driftOf(shop)).toEqual({
    order_info: [finding("total_amount", "retyped", "decimal(2)", "number")],
  });
});

test("a routed table drifts from its declaration, by the types that Canal states, until it is declared again", async () => {
  await using shop = await openWarehouse();
  const sent = (row, mysqlType) => shop.send("cdc", [{ ...canal("shelves", "INSERT", [row]), mysqlType }]);
  await sent({ id: 1 }, { id: "int" });
  await sent({ id: 2, aisle: 1, unread: 1 }, { id: "int", aisle: "int", unread: "int" });
  await shop.put("/v1/routes/shelves", { kind: "dimension", columns: ["aisle"] });
  expect(await driftOf(shop)).toEqual({});
  await sent({ id: 3, aisle: 2, floor: 1 }, { id: "int", aisle: "varchar(8)", floor: "int" });
  expect(await driftOf(shop)).toEqual({
    shelves: [finding("aisle", "retyped", "int", "varchar(8)"), finding("floor", "new", null, "int")],
  });
  await shop.put("/v1/routes/shelves", { kind: "dimension" });
  expect(await driftOf(shop)).toEqual({});
});
