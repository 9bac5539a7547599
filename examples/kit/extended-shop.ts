// The commerce model, for a shop that archives old orders, has a column more, and wants measures of its own.
import { commerce, orderInfo, orders, orderTables } from "freshet/commerce";
import { cube, extend, label, ratio, replace, sum, table, withColumns } from "freshet/model";

const withSource = withColumns(orderInfo, { source: label().at("utm_source") });

const sourced = table("dwd_trade_order_source", {
  grain: "one row per order, with where its buyer came from",
  time: "create_time",
  from: withSource,
});

export default extend(commerce, {
  replace: [replace(orderInfo, withSource)],
  keepDeleted: orderTables,
  cubes: [
    cube("sources", sourced, { dimensions: ["source"], measures: { amount: sum("total_amount") } }),
    cube("orders", orders, {
      dimensions: [],
      measures: { basket: ratio("orders.amount", "count", { scale: 2 }) },
    }),
  ],
});
