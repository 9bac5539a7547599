// Ratios, within a cube and across two that share `time` and `channel`.
import {
  changeSource,
  cube,
  eventSource,
  id,
  label,
  model,
  money,
  ratio,
  sum,
  table,
  time,
} from "freshet/model";

const visits = table("dwd_traffic_visit", {
  grain: "one row per visit",
  time: "at",
  from: eventSource("web", { columns: { channel: label(), at: time() } }).records(),
});

const orders = table("dwd_trade_order", {
  grain: "one row per order",
  time: "at",
  from: changeSource("db").table("orders", {
    key: "id",
    columns: { id: id(), channel: label(), total: money(), at: time() },
  }),
});

export default model({
  cubes: [
    cube("visits", visits, { dimensions: ["channel"] }),
    cube("orders", orders, {
      dimensions: ["channel"],
      measures: {
        revenue: sum("total"),
        basket: ratio("revenue", "count", { scale: 2 }),
        conversion: ratio("count", "visits.count"),
      },
    }),
  ],
});
