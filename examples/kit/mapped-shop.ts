// The commerce model's cubes, reports and dashboard, over a shop's own tables and status codes.
import { cdc, commerce, ORDER_STATUS, orderDetail, orderInfo, skus } from "freshet/commerce";
import { extend, id, integer, label, money, replace, time } from "freshet/model";

const STATUSES = new Map<string | null, string>([
  ["open", ORDER_STATUS.unpaid],
  ["settled", ORDER_STATUS.paid],
  ["void", ORDER_STATUS.cancelled],
]);

const purchases = cdc.table("purchases", {
  key: "id",
  columns: { id: id(), buyer: id(), state: label(), gross: money(), placed: time(), changed: time() },
});

const items = cdc.table("items", {
  key: "id",
  columns: { id: id(), purchase: id(), product: id(), price: money(), units: integer() },
});

const products = cdc.table("products", { key: "id", columns: { id: id(), name: label(), price: money() } });

export default extend(commerce, {
  timezone: "Europe/Dublin",
  replace: [
    replace(orderInfo, purchases, {
      order_id: "id",
      user_id: "buyer",
      order_status: label().from(({ state }) => STATUSES.get(state) ?? state),
      total_amount: "gross",
      create_time: "placed",
      operate_time: "changed",
      province_id: null,
      final_total_amount: null,
      activity_reduce_amount: null,
      coupon_reduce_amount: null,
      freight: null,
    }),
    replace(orderDetail, items, {
      line_id: "id",
      order_id: "purchase",
      sku_id: "product",
      order_price: "price",
      sku_num: "units",
      sku_name: null,
      split_total_amount: null,
      split_activity_amount: null,
      split_coupon_amount: null,
      create_time: null,
    }),
    replace(skus, products.history(), { spu_id: null, brand_id: null, category3_id: null }),
  ],
});
