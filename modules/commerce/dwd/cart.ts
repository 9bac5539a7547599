import { code, id, integer, money, table, time } from "../../model/mod.ts";
import { cdc } from "../ods/cdc.ts";

/** Shops delete a cart's rows at checkout, and they still count as carted. */
export const carts = table("dwd_trade_cart", {
  grain: "one row per item ever put in a cart",
  time: "create_time",
  from: cdc
    .table("cart_info", {
      key: "cart_id",
      eventTime: "create_time",
      columns: {
        cart_id: id().at("id"),
        user_id: id(),
        sku_id: code(),
        cart_price: money(),
        sku_num: integer(),
        create_time: time(),
      },
    })
    .keepDeleted(),
});
