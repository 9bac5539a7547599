import { times } from "../../../exactness/random.ts";
import { COUNTS } from "./catalog.ts";

export const DAYS = ["2020-12-31", "2021-01-01"];

/** The things that happen in the shop, each a few statements. `sql` runs one, and gives its result. */
export function happenings(sql, { between, pick, chance }) {
  const insert = (table, row) => sql(`INSERT INTO ${table} SET ?`, [row]);
  const money = () => (between(1, 500_000) / 100).toFixed(2);
  const user = () => between(1, COUNTS.users);
  const sku = () => between(1, COUNTS.skus);
  let ordersPlaced = 0;
  const order = () => between(1, Math.max(1, ordersPlaced));

  /** Within hours of midnight, and often on the very second. */
  function time() {
    const seconds = chance(0.2) ? between(-1, 0) : between(-10_000, 10_000);
    return new Date(Date.parse(DAYS[1]) + seconds * 1000).toISOString().slice(0, 19).replace("T", " ");
  }

  async function placeOrder() {
    const [id, create_time] = [++ordersPlaced, time()];
    for (const sku_id of times(between(1, 3), sku)) {
      const prices = { order_price: money(), split_total_amount: chance(0.8) ? money() : null };
      await insert("order_detail", { order_id: id, sku_id, sku_num: between(1, 4), ...prices, create_time });
    }
    const buyer = { user_id: user(), province_id: between(1, COUNTS.provinces) };
    await insert("order_info", { id, ...buyer, order_status: "1001", total_amount: money(), create_time });
  }

  const setStatus = (id, status) =>
    sql("UPDATE order_info SET order_status = ?, operate_time = ? WHERE id = ?", [status, time(), id]);

  async function pay() {
    const order_id = order();
    const payment = {
      order_id,
      user_id: user(),
      payment_type: pick(["1101", "1102"]),
      total_amount: money(),
    };
    const { insertId } = await insert("payment_info", {
      ...payment,
      payment_status: "1601",
      create_time: time(),
    });
    if (chance(0.2)) return;
    await sql("UPDATE payment_info SET payment_status = '1602', callback_time = ? WHERE id = ?", [
      time(),
      insertId,
    ]);
    await setStatus(order_id, "1002");
  }

  const aboutAnOrder = () => ({ order_id: order(), user_id: user(), sku_id: sku(), create_time: time() });
  const refund = () => insert("order_refund_info", { ...aboutAnOrder(), refund_amount: money() });
  const review = () => insert("comment_info", { ...aboutAnOrder(), appraise: pick(["1201", "1203"]) });
  const closeOrder = () => setStatus(order(), pick(["1003", "1004", "1006"]));

  function claimCoupon() {
    const claim = { coupon_id: between(1, COUNTS.coupons), user_id: user(), get_time: time() };
    return insert("coupon_use", { ...claim, coupon_status: "1401" });
  }

  const spendCoupons = () =>
    sql("UPDATE coupon_use SET coupon_status = '1403', used_time = ? WHERE user_id = ?", [time(), user()]);
  const redateOrder = () => sql("UPDATE order_info SET create_time = ? WHERE id = ?", [time(), order()]);
  const repriceLines = () =>
    sql("UPDATE order_detail SET split_total_amount = ? WHERE order_id = ?", [money(), order()]);
  const rekeyLines = () => sql("UPDATE order_detail SET id = -id WHERE order_id = ? AND id > 0", [order()]);
  const renameBrand = () =>
    sql("UPDATE base_trademark SET tm_name = CONCAT(tm_name, '+') WHERE id = ?", [between(1, COUNTS.brands)]);

  /** Its lines stay behind, and must stop counting. */
  const deleteOrder = () => sql("DELETE FROM order_info WHERE id = ?", [order()]);

  function deleteDetails() {
    const table = pick(["order_detail", "payment_info", "order_refund_info", "comment_info"]);
    return sql(`DELETE FROM ${table} WHERE order_id = ?`, [order()]);
  }

  return {
    usual: [placeOrder, placeOrder, placeOrder, pay, pay, closeOrder, refund, review, claimCoupon],
    corrections: [
      spendCoupons,
      redateOrder,
      repriceLines,
      rekeyLines,
      renameBrand,
      deleteOrder,
      deleteDetails,
    ],
  };
}
