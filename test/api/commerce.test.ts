import { describe, expect, test } from "bun:test";
import { DAY, insert, line, ms, NOON, order, page, remove, SECOND, update } from "../support/records.ts";
import { openWarehouse } from "../support/warehouse.ts";

const at = (wallClock) => ({ ts: ms(wallClock) / 1000 });
const sale = (id, orderColumns = {}, lineColumns = {}) => [
  insert("order_info", order(id, orderColumns)),
  insert("order_detail", line(id, id, lineColumns)),
];
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));

describe("dimensions", () => {
  test("a fact takes the version of its own time along the chain, however late each link comes", async () => {
    await using shop = await openWarehouse();
    const categories = () => shop.rows("order_lines", [], ["line_id", "category1"]);
    const times = ["2020-01-01 00:00:00", "2024-03-05 11:59:59", NOON];
    await shop.send(
      "cdc",
      times.flatMap((create_time, id) => sale(id, { create_time })),
    );
    expect(await categories()).toEqual([
      ["0", null],
      ["1", null],
      ["2", null],
    ]);

    const opened = at("2023-01-01 00:00:00");
    for (const change of [
      update("base_category2", { id: 1, category1_id: 2 }, { category1_id: 1 }),
      insert("base_category1", { id: 1, name: "Food" }, opened),
      insert("sku_info", { id: 1, category3_id: 1 }, opened),
      insert("base_category1", { id: 2, name: "Drink" }, opened),
      insert("base_category3", { id: 1, category2_id: 1 }, opened),
      insert("base_category2", { id: 1, category1_id: 1 }, opened),
      remove("base_category1", { id: 2, name: "Drink" }, at("2023-06-01 00:00:00")),
    ]) {
      await shop.send("cdc", [change]);
    }
    expect(await categories()).toEqual([
      ["0", "Food"],
      ["1", "Food"],
      ["2", "Drink"],
    ]);
  });

  test("a late province repairs more rows than one step takes, by area code and by id", async () => {
    await using shop = await openWarehouse();
    await shop.send(
      "applog",
      many(25_000, (index) => page(`d${index}`, NOON, {}, { ar: index % 2 ? "430000" : "27" })),
    );
    await shop.send("cdc", [
      insert("base_province", { id: 27, name: "湖南", area_code: "430000", region_id: "4" }),
    ]);
    await shop.send("cdc", [insert("base_region", { id: "4", region_name: "华中" })]);
    for (const cube of ["page_views", "visitors"]) {
      expect(await shop.rows(cube, ["count"], ["province", "region"])).toEqual([["湖南", "华中", 25_000]]);
    }
  });
});

describe("traffic", () => {
  test("a visitor is the day's earliest page view, and is new only on its first known day", async () => {
    await using shop = await openWarehouse();
    const view = (time, ch, own) => page("d", time, own, { ch, is_new: "1" });
    const visitors = () => shop.rows("visitors", [], ["time", "channel", "is_new"]);
    await shop.send("applog", [
      view(`${DAY} 13:00:00`, "later"),
      view(NOON, "followed", { last_page_id: "home" }),
      view(NOON, "entry"),
    ]);
    expect(await visitors()).toEqual([[`${DAY}T12:00:00+08:00`, "entry", true]]);
    await shop.send("applog", [view("2024-03-04 23:59:59", "earlier")]);
    expect(await visitors()).toEqual([
      ["2024-03-04T23:59:59+08:00", "earlier", true],
      [`${DAY}T12:00:00+08:00`, "entry", false],
    ]);
  });

  test("each part of a record is a row of its own, at its own time", async () => {
    await using shop = await openWarehouse();
    const err = { error_code: 1300, msg: "timeout" };
    const actions = [{ action_id: "cart_add", ts: ms(NOON) + 1500 }, { action_id: "favor_add" }];
    const record = {
      ...page("d"),
      err,
      actions,
      displays: [
        { item: "1", pos_seq: 0 },
        { item: "1", pos_seq: 0 },
      ],
    };
    await shop.send("applog", [
      record,
      record,
      { ...page("d"), page: undefined, start: { entry: "icon" }, err },
    ]);
    const counts = ["page_views", "displays", "errors", "app_starts"].map(
      async (cube) => (await shop.rows(cube, ["count"]))[0][0],
    );
    expect(await Promise.all(counts)).toEqual([1, 2, 2, 1]);
    expect(await shop.rows("actions", [], ["action_id", "time"])).toEqual([
      ["cart_add", `${DAY}T12:00:01.500+08:00`],
      ["favor_add", `${DAY}T12:00:00+08:00`],
    ]);
  });

  test("keywords are counted whatever their case, width or spacing, and by word on request", async () => {
    await using shop = await openWarehouse();
    const items = [" iPhone 手机", "ｉｐｈｏｎｅ　手机", "苹果手机", "  "];
    await shop.send(
      "applog",
      items.map((item) => page("d", NOON, { item, item_type: "keyword" })),
    );
    expect((await shop.bi(`top/keywords?date=${DAY}`)).map(Object.values)).toEqual([
      [1, "iphone 手机", 2],
      [2, "苹果手机", 1],
    ]);
    expect(
      (await shop.bi(`top/keywords?date=${DAY}&by=word`)).map(
        ({ keyword, searches }) => `${keyword} ${searches}`,
      ),
    ).toEqual(["手机 3", "iphone 2", "苹果 1"]);
  });
});

describe("trade", () => {
  test("a line waits for its order, and leaves with it", async () => {
    await using shop = await openWarehouse();
    const waiting = async () => (await shop.get("/v1/status")).waiting_join_rows.dws_trade_order_line;
    await shop.send("cdc", [
      insert("order_detail", line(1, 1, { split_total_amount: null, order_price: 0.07, sku_num: "3" })),
    ]);
    expect([await shop.rows("order_lines", ["amount"]), await waiting()]).toEqual([[[0]], 1]);
    await shop.send("cdc", [insert("order_info", order(1))]);
    expect([await shop.rows("order_lines", ["amount"]), await waiting()]).toEqual([[[0.21]], 0]);
    await shop.send("cdc", [remove("order_info", order(1), { ts: SECOND + 1 })]);
    expect([await shop.rows("order_lines", ["amount"]), await waiting()]).toEqual([[[0]], 1]);
  });

  test("an order's milestones come from its status log, else its payment, else its last change", async () => {
    await using shop = await openWarehouse();
    const hour = (number) => `${DAY} ${number}:00:00`;
    const shown = (number) => `${DAY}T${number}:00:00+08:00`;
    const payment = (id) =>
      insert("payment_info", { id, order_id: id, create_time: NOON, callback_time: hour(14) });
    await shop.send("cdc", [
      ...[1, 2].flatMap((id) => [
        insert("order_info", order(id, { order_status: "1004", operate_time: hour(20) })),
        payment(id),
      ]),
      insert("order_status_log", { id: 1, order_id: 1, order_status: "1002", operate_time: hour(13) }),
      insert("order_status_log", { id: 2, order_id: 1, order_status: "1004", operate_time: hour(19) }),
    ]);
    expect(
      await shop.rows("orders", [], ["order_id", "paid_time", "finished_time", "cancelled_time"]),
    ).toEqual([
      ["1", shown(13), shown(19), null],
      ["2", shown(14), shown(20), null],
    ]);
  });

  test("rankings group by id under today's name, break ties by id, and heed status", async () => {
    await using shop = await openWarehouse();
    await shop.send("cdc", [
      insert("sku_info", { id: 11, sku_name: "old" }, { ts: SECOND - 10 }),
      update("sku_info", { id: 11, sku_name: "new" }, { sku_name: "old" }, { ts: SECOND + 10 }),
      ...sale(1, { order_status: "1004" }, { sku_id: 11 }),
      ...sale(2, {}, { sku_id: 9 }),
      ...sale(3, {}, { sku_id: null }),
    ]);
    const sold = { amount: 10, quantity: 2, orders: 1 };
    expect(await shop.bi(`top/skus?date=${DAY}`)).toEqual([
      { rank: 1, id: "9", name: null, ...sold },
      { rank: 2, id: "11", name: "new", ...sold },
    ]);
    expect(await shop.bi(`top/skus?date=${DAY}&status=paid`)).toEqual([
      { rank: 1, id: "11", name: "new", ...sold },
    ]);
    expect(await shop.bi(`regions?date=${DAY}&status=1001,1003`)).toMatchObject([
      { province: null, orders: 2, amount: 20 },
    ]);
  });

  test("the funnel counts only users who took every earlier step", async () => {
    await using shop = await openWarehouse();
    await shop.send(
      "applog",
      [1, 2, 3, undefined].map((uid) => page(`d${uid}`, NOON, {}, { uid })),
    );
    const cart = (id) => ({ id, user_id: `${id}`, create_time: NOON });
    await shop.send("cdc", [
      ...[1, 2, 4].map((id) => insert("cart_info", cart(id))),
      remove("cart_info", cart(1), { ts: SECOND + 1 }),
      ...[1, 3, 4].map((id) => insert("order_info", order(id, { user_id: id }))),
      ...[
        [1, "1601"],
        [3, "1602"],
      ].map(([id, payment_status]) =>
        insert("payment_info", { id, user_id: id, payment_status, create_time: NOON }),
      ),
    ]);
    expect(await shop.bi(`funnel?date=${DAY}`)).toEqual([{ viewed: 3, carted: 2, ordered: 1, paid: 0 }]);
  });

  test("risk lists look at seven days, and two of them make the blacklist", async () => {
    await using shop = await openWarehouse();
    const refund = (id, user_id, order_id, create_time = NOON) =>
      insert("order_refund_info", { id, user_id, order_id, create_time });
    const claim = (user_id, used) => (index) =>
      insert("coupon_use", {
        id: user_id * 100 + index,
        user_id,
        get_time: NOON,
        coupon_status: index < used ? "1403" : "1401",
      });
    await shop.send("cdc", [
      ...[refund(1, 1, 1), refund(2, 1, 2), refund(3, 1, 3, "2024-02-28 00:00:00")],
      ...[refund(4, 2, 4), refund(5, 2, 4), refund(6, 2, 5), refund(7, 2, 6, "2024-02-27 23:59:59")],
      ...many(10, claim(1, 2)),
      ...many(10, claim(2, 3)),
    ]);
    expect(await shop.bi(`risk/refunds?date=${DAY}`)).toEqual([{ user_id: "1", count: 3 }]);
    expect(await shop.bi(`risk/refunds?date=${DAY}&min=2`)).toHaveLength(2);
    expect(await shop.bi(`risk/coupon-abuse?date=${DAY}`)).toEqual([{ user_id: "1", count: 10, used: 2 }]);
    expect(await shop.bi(`risk/blacklist?date=${DAY}`)).toEqual([
      { user_id: "1", reasons: ["refunds", "coupon-abuse"] },
    ]);
  });
});
