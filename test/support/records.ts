// Small records in each tool's format. Times are in Asia/Shanghai, the commerce model's zone.

export const ms = (wallClock) => Date.parse(`${wallClock.replace(" ", "T")}+08:00`);
export const NOON = "2024-03-05 12:00:00";
export const DAY = "2024-03-05";
export const SECOND = ms(NOON) / 1000;

let xid = 1;

/** Each is a transaction of its own, unless `rest` says otherwise. */
export function maxwell(table, type, data, rest = {}) {
  return { database: "shop", table, type, ts: SECOND, xid: xid++, commit: true, data, ...rest };
}

export const insert = (table, data, rest) => maxwell(table, "insert", data, rest);
export const update = (table, data, old, rest) => maxwell(table, "update", data, { old, ...rest });
export const remove = (table, data, rest) => maxwell(table, "delete", data, rest);

export function bootstrap(table, type, ts, data = {}) {
  return { database: "shop", table, type: `bootstrap-${type}`, ts, data };
}

export function canal(table, type, rows, old = null, second = SECOND) {
  const asText = (row) =>
    Object.fromEntries(
      Object.entries(row).map(([name, value]) => [name, value === null ? null : `${value}`]),
    );
  const times = { es: second * 1000, ts: second * 1000 + 5123 };
  return {
    data: rows.map(asText),
    database: "shop",
    id: 7,
    isDdl: false,
    old: old?.map(asText) ?? null,
    table,
    type,
    ...times,
  };
}

export function debezium(table, op, before, after, source = {}) {
  const origin = { db: "shop", table, ts_ms: SECOND * 1000, file: "bin.000001", pos: 100, row: 0, ...source };
  return { before, after, source: origin, op, ts_ms: SECOND * 1000 + 99_000 };
}

export const order = (id, rest = {}) => ({
  id,
  total_amount: 10,
  order_status: "1001",
  user_id: 1,
  province_id: 1,
  create_time: NOON,
  ...rest,
});

export const line = (id, order_id, rest = {}) => ({
  id,
  order_id,
  sku_id: 1,
  sku_name: "tea",
  order_price: 5,
  sku_num: 2,
  split_total_amount: 10,
  create_time: NOON,
  ...rest,
});

export function page(mid, time = NOON, own = {}, common = {}) {
  return {
    common: { mid, ch: "web", is_new: "0", ...common },
    page: { page_id: "home", ...own },
    ts: ms(time),
  };
}
