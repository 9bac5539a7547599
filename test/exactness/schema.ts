import { FACT_TIMES } from "./calendar.ts";

// A column is a type and a way to draw its values. Ids are strings, money is cents, times are epoch milliseconds.
const oneOf = (type, values) => ({ type, draw: (random) => random.pick(values) });
const text = (...values) => oneOf("text", values);
const orNull = ({ type, draw }, share = 0.2) => ({
  type,
  draw: (random, scale) => (random.chance(share) ? null : draw(random, scale)),
});
const time = oneOf("time", FACT_TIMES);
const money = oneOf("money", [0, 1, 10, 20, 790, 19_999, 123_456_789]);
const quantity = oneOf("integer", [1, 2, 3]);
const status = text("1001", "1002", "1002", "1003", "1004", "1005", "1006");
const name = (noun) => text(`${noun} A`, `${noun} "B"`, `${noun},\t丙\\`);
// The first four turn 20 or 30 at one of the midnights.
const birthday = oneOf("date", ["2000-12-31", "2001-01-01", "1990-12-31", "1991-01-02", "1965-06-15"]);

/** Ids start at 9, since 9 must rank before 11. Long ones are all the same double. */
export function idOf(table, at) {
  return String((TABLES[table].hasLongIds ? 1_339_000_000_000_000_001n : 9n) + BigInt(at));
}

/** Now and then it names the id after the last, whose row never comes. */
export const reference = (table) => ({
  type: "id",
  draw(random, scale) {
    const count = TABLES[table].keys * scale;
    return idOf(table, random.chance(0.1) ? count : random.between(0, count - 1));
  },
});

const user_id = orNull(reference("user_info"), 0.1);
const order_id = reference("order_info");
const sku_id = orNull(reference("sku_info"), 0.1);

// No answer shows `remark`, but a change to it alone is still a change.
const fact = (keys, columns) => ({ keys, columns: { ...columns, remark: text(null, "x", "y") } });
const dimension = (keys, columns) => ({ ...fact(keys, columns), isDimension: true });
const withLongIds = (table) => ({ ...table, hasLongIds: true });

export const TABLES = {
  base_region: dimension(2, { region_name: name("region") }),
  base_province: dimension(3, {
    name: name("province"),
    region_id: orNull(reference("base_region")),
    iso_code: text("CN-11", "CN-12"),
  }),
  base_category1: dimension(2, { name: name("top") }),
  base_category2: dimension(2, { name: name("middle"), category1_id: reference("base_category1") }),
  base_category3: dimension(3, { name: name("leaf"), category2_id: reference("base_category2") }),
  base_trademark: dimension(3, { tm_name: orNull(name("brand")) }),
  spu_info: withLongIds(dimension(3, { spu_name: name("spu") })),
  sku_info: dimension(4, {
    sku_name: name("sku"),
    spu_id: reference("spu_info"),
    tm_id: orNull(reference("base_trademark")),
    category3_id: orNull(reference("base_category3")),
  }),
  user_info: dimension(3, { gender: orNull(text("M", "F")), birthday: orNull(birthday) }),
  coupon_info: dimension(3, { coupon_name: name("coupon") }),
  order_info: withLongIds(
    fact(8, {
      user_id,
      province_id: orNull(reference("base_province"), 0.1),
      order_status: status,
      total_amount: orNull(money),
      final_total_amount: orNull(money),
      create_time: time,
      operate_time: orNull(time),
    }),
  ),
  order_detail: fact(16, {
    order_id,
    sku_id,
    sku_name: name("line"),
    order_price: money,
    sku_num: quantity,
    split_total_amount: orNull(money, 0.4),
    create_time: time,
  }),
  order_status_log: fact(12, { order_id, order_status: status, operate_time: time }),
  payment_info: fact(10, {
    order_id,
    user_id,
    payment_type: text("1101", "1102"),
    payment_status: text(null, "1601", "1602", "1602"),
    total_amount: money,
    create_time: time,
    callback_time: orNull(time, 0.4),
  }),
  order_refund_info: fact(12, {
    order_id,
    user_id,
    sku_id,
    refund_amount: money,
    refund_reason_type: text(null, "1301", "1304"),
    create_time: time,
  }),
  cart_info: fact(6, { user_id, sku_id, sku_num: quantity, create_time: time }),
  comment_info: withLongIds(
    fact(12, { order_id, user_id, sku_id, appraise: text("1201", "1203", "1203"), create_time: time }),
  ),
  coupon_use: fact(12, {
    coupon_id: reference("coupon_info"),
    user_id,
    coupon_status: text("1401", "1401", "1402", "1403"),
    get_time: time,
    used_time: orNull(time, 0.8),
  }),
  complaint_info: fact(8, { order_id, user_id, reason: text(null, "late", "破损\n"), create_time: time }),
  favor_info: withLongIds(fact(4, { user_id, sku_id, create_time: time })),
};

export const areaCodeOf = (provinceId) => `${provinceId}0000`;

/** The type of each of a table's columns. */
export function typesOf(table) {
  const drawn = Object.entries(TABLES[table].columns).map(([column, { type }]) => [column, type]);
  return { id: "id", ...Object.fromEntries(drawn), ...(table === "base_province" && { area_code: "text" }) };
}
