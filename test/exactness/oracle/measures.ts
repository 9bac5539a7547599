const distinct = (column) => `count(DISTINCT ${column})`;
const amount = "coalesce(sum(_cents), 0) / 100.0";
const quantity = "coalesce(sum(_units), 0)";
const [orders, users, devices] = ["order_id", "user_id", "mid"].map(distinct);
const measures = (others = {}) => ({ count: "count(*)", ...others });

export const MEASURES = {
  order_lines: measures({ amount, quantity, orders, buyers: users }),
  orders: measures({ amount, buyers: users }),
  payments: measures({ amount, payers: users }),
  refunds: measures({ amount, orders }),
  carts: measures({ quantity }),
  comments: measures({ orders }),
  coupons: measures({ used: "coalesce(sum(_is_used), 0)" }),
  complaints: measures(),
  favorites: measures(),
  page_views: measures({ devices }),
  visitors: measures({ devices }),
  searches: measures(),
  app_starts: measures(),
  displays: measures(),
  actions: measures(),
  errors: measures(),
};
