import { money, table } from "../../model/mod.ts";
import { genderAndAge } from "../dim/age.ts";
import { brands } from "../dim/brand.ts";
import { categories1, categories2, categories3 } from "../dim/category.ts";
import { inProvince } from "../dim/place.ts";
import { skus } from "../dim/sku.ts";
import { spus } from "../dim/spu.ts";
import { users } from "../dim/user.ts";
import { orderDetail } from "../dwd/order-detail.ts";
import { placedOrders } from "./order.ts";

const lines = orderDetail
  .rows()
  .select({
    line_id: "line_id",
    order_id: "order_id",
    sku_id: "sku_id",
    sku_name: "sku_name",
    order_price: "order_price",
    sku_num: "sku_num",
    line_amount: money().from(
      ({ split_total_amount, order_price, sku_num }) =>
        split_total_amount ?? (order_price === null || sku_num === null ? null : order_price * sku_num),
    ),
  })
  .join(placedOrders, {
    on: "order_id",
    take: {
      time: "time",
      order_status: "order_status",
      order_amount: "order_amount",
      user_id: "user_id",
      province_id: "province_id",
    },
  });

export const orderLines = table("dws_trade_order_line", {
  grain: "one row per order line whose order exists",
  time: "time",
  from: inProvince(lines)
    .lookup(users, { on: "user_id", take: genderAndAge })
    .lookup(skus, {
      on: "sku_id",
      take: { spu_id: "spu_id", brand_id: "brand_id", category3_id: "category3_id" },
    })
    .lookup(spus, { on: "spu_id", take: { spu: "name" } })
    .lookup(brands, { on: "brand_id", take: { brand: "name" } })
    .lookup(categories3, { on: "category3_id", take: { category3: "name", category2_id: "category2_id" } })
    .lookup(categories2, { on: "category2_id", take: { category2: "name", category1_id: "category1_id" } })
    .lookup(categories1, { on: "category1_id", take: { category1: "name" } }),
});
