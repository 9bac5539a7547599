// Searching by name: with `match`, and through the old publisher's API.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { DAY, insert, line, ms, NOON, order, page } from "../support/records.ts";
import { openWarehouse } from "../support/warehouse.ts";

const PHONE = "小米10 至尊纪念版 游戏手机";
const TRAP = `<img src=x onerror="alert('&')"> amp`;
const shop = await openWarehouse();

beforeAll(async () => {
  const user = (id, gender, birthday) => insert("user_info", { id, gender, birthday });
  const sale = (id, user_id, sku_name, split_total_amount, create_time = NOON) => [
    insert("order_info", order(id, { user_id, create_time, total_amount: 99.9 })),
    insert("order_detail", line(id, id, { sku_name, split_total_amount })),
  ];
  await shop.send("cdc", [
    insert("base_province", { id: 1, name: "北京" }),
    ...[user(1, "M", "2004-03-06"), user(2, "F", "1994-03-05")],
    ...sale(1, 1, PHONE, 500),
    ...sale(2, 2, PHONE, 0.1, `${DAY} 09:00:00`),
    ...sale(3, 2, "小米 手机壳", 0.2, `${DAY} 23:59:59`),
    ...sale(4, 3, PHONE, 7),
    ...sale(5, 1, PHONE, 1000, "2024-03-04 12:00:00"),
    ...sale(6, 1, TRAP, 1),
  ]);
  await shop.send("applog", [
    page("a", `${DAY} 09:10:00`, {}, { is_new: "1" }),
    ...[page("a"), page("b"), page("c"), page("c", "2024-03-04 10:00:00")],
  ]);
});
afterAll(() => shop[Symbol.asyncDispose]());

const lines = async (operator, ...values) => {
  const filters = [{ member: "order_lines.sku_name", operator, values }];
  return (await shop.rows("order_lines", [], ["line_id"], { filters })).join();
};

test("match finds all the words of any of its values, and notMatch the rest", async () => {
  expect(await lines("match", "小米手机")).toBe("1,2,3,4,5");
  expect(await lines("match", "手机壳", "IMG")).toBe("3,6");
  expect(await lines("notMatch", "游戏 小米")).toBe("3,6");
  await expect(lines("match", "茶".repeat(201))).rejects.toThrow("match takes at most 200 characters");
});

test("/dauRealtime counts a device in its first hour, today and yesterday", async () => {
  const response = await shop.request(`/dauRealtime?td=${DAY}&token=ignored`);
  expect(await response.json()).toEqual({ dauTotal: 3, dauTd: { "09": 1, 12: 2 }, dauYd: { 10: 1 } });
  expect(response.headers.get("Freshet-Lag-Seconds")).toBe("0");
  expect(await shop.get("/dauRealtime?td=2020-01-01")).toEqual({ dauTotal: 0, dauTd: {}, dauYd: {} });
  await expect(shop.get("/dauRealtime?td=soon")).rejects.toThrow("400");
});

test("the two older paths give a day's totals and hours", async () => {
  expect((await shop.get(`/realtime-total?date=${DAY}`)).map(Object.values)).toEqual([
    ["dau", "新增日活", 3],
    ["new_mid", "新增设备", 1],
    ["order_amount", "新增交易额", 508.3],
  ]);
  expect(await shop.get(`/realtime-hour?id=order_amount&date=${DAY}`)).toEqual({
    today: { "09": 0.1, 12: 508, 23: 0.2 },
    yesterday: { 12: 1000 },
  });
});

test("/statsByItem gives the genders by their number of lines, and every age band", async () => {
  const stats = async (name, by) =>
    (await shop.get(`/statsByItem?itemName=${name}&date=${DAY}&t=${by}`)).map(Object.values);
  expect(await stats("小米手机", "gender")).toEqual([
    ["女", 0.3],
    ["男", 500],
  ]);
  expect(await stats("小米手机", "age")).toEqual([
    ["20岁以下", 500],
    ["20到29岁", 0],
    ["30岁以上", 0.3],
  ]);
  expect([await stats("华为", "gender"), await stats("华为", "age")]).toEqual([[], []]);
  await expect(stats("华为", "sex")).rejects.toThrow("gender");
});

test("/detailByItem pages, and its highlights are the only tags in a name", async () => {
  const found = (name, rest = "") => shop.get(`/detailByItem?date=${DAY}&itemName=${name}${rest}`);
  expect(await found("小米手机", "&pageNo=2&pageSize=3")).toEqual({
    total: 4,
    detail: [
      {
        create_time: `${DAY} 09:00:00`,
        order_price: 5,
        province_name: "北京",
        sku_name: "<em>小米</em>10 至尊纪念版 游戏<em>手机</em>",
        sku_num: 2,
        total_amount: 99.9,
        user_age: 30,
        user_gender: "F",
      },
    ],
  });
  expect(await found("小米手机", "&pageNo=9")).toEqual({ total: 4, detail: [] });
  expect((await found("img amp")).detail[0].sku_name).toBe(
    "&lt;<em>img</em> src=x onerror=&quot;alert(&#39;&amp;&#39;)&quot;&gt; <em>amp</em>",
  );
});

test("reports take times and epoch milliseconds for from and to", async () => {
  const orders = async (from, to) => (await shop.bi(`overview?from=${from}&to=${to}`))[0].orders;
  expect(await orders(DAY, `${DAY}T11:59:59+08:00`)).toBe(1);
  expect(await orders(`${DAY}T01:00:01Z`, `${DAY}T04:00:00.000Z`)).toBe(3);
  expect(await orders(ms(`${DAY} 09:00:00`), ms(NOON) - 1)).toBe(1);
  expect(await shop.bi(`hourly?from=${ms(`${DAY} 09:30:00`)}&to=${ms(NOON)}`)).toHaveLength(4);
});
