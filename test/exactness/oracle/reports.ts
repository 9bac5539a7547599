import { DAY_MS, DAYS, HOUR_MS, startOf } from "../calendar.ts";
import { MEASURES } from "./measures.ts";

const STATUSES = { paid: ["1002", "1004", "1005", "1006"], "1001,1003": ["1001", "1003"] };
const FIGURES = {
  visitors: ["visitors", "devices"],
  page_views: ["page_views", "count"],
  visits: ["page_views", "count"],
  carts: ["carts", "count"],
  orders: ["orders", "count"],
  amount: ["order_lines", "amount"],
  payments: ["payments", "count"],
  paid_amount: ["payments", "amount"],
  refunds: ["refunds", "count"],
  refund_amount: ["refunds", "amount"],
  comments: ["comments", "count"],
};

const today = (table, column, id) =>
  `(SELECT ${column} FROM ${table} d WHERE d.id = ${id} AND until IS NULL)`;

/** Every BI endpoint with random parameters, as `{ path, sql }`. A `rank` or an `hour` pins a row's place. */
export function randomReports(random) {
  const [first, last] = [random.pick(DAYS), random.pick(DAYS)].sort();
  const status = random.pick([undefined, undefined, ...Object.keys(STATUSES)]);
  const period = first === last ? `date=${first}` : `from=${first}&to=${last}`;
  const asked = { from: startOf(first), to: startOf(last) + DAY_MS, statuses: STATUSES[status] };
  const week = { from: startOf(last) - 6 * DAY_MS, to: asked.to };
  const ask = (reports, parameters) =>
    Object.entries(reports).map(([path, sql]) => ({
      path: `${path}${path.includes("?") ? "&" : "?"}${parameters}`,
      sql,
    }));
  return [
    ...ask({ ...totals(asked), ...rankings(asked, random) }, status ? `${period}&status=${status}` : period),
    ...ask(risks(week, random), `date=${last}`),
  ];
}

function within({ from, to, statuses }, cube) {
  const narrowed =
    statuses && cube.startsWith("order") ? `AND order_status IN ('${statuses.join("', '")}')` : "";
  return `(SELECT * FROM ${cube} WHERE time >= ${from} AND time < ${to} ${narrowed})`;
}

function totals(asked) {
  const figures = (names, condition = "true") =>
    names.split(" ").map((name) => {
      const [cube, measure] = FIGURES[name];
      return `(SELECT ${MEASURES[cube][measure]} FROM ${within(asked, cube)} f WHERE ${condition}) AS ${name}`;
    });
  const byPlace = (placeOf, labels) => {
    const cubes = ["page_views", "orders", "payments"];
    const places = cubes.map((cube) => `SELECT ${placeOf} AS place FROM ${within(asked, cube)} f`);
    return `SELECT ${labels}, ${figures("visits visitors orders amount payments paid_amount", `${placeOf} IS place`)}
      FROM (${places.join(" UNION ")})`;
  };
  const steps = { viewed: "page_views", carted: "carts", ordered: "orders", paid: "payments" };
  const users = Object.values(steps).map((cube) => `SELECT user_id FROM ${within(asked, cube)}`);
  const funnel = Object.keys(steps).map(
    (step, at) =>
      `(SELECT count(DISTINCT user_id) FROM (${users.slice(0, at + 1).join(" INTERSECT ")})) AS ${step}`,
  );
  const ofProvince = (column) => today("base_province", column, "place");
  const regionId = `(SELECT region_id FROM base_province WHERE id = place AND until IS NULL)`;
  return {
    overview: `SELECT ${figures("visitors page_views orders amount payments paid_amount refunds refund_amount")}`,
    hourly: `WITH RECURSIVE hours (hour) AS (
        SELECT ${asked.from} UNION SELECT hour + ${HOUR_MS} FROM hours WHERE hour + ${HOUR_MS} < ${asked.to})
      SELECT hour, ${figures("visitors carts orders amount payments paid_amount comments", "$hour(time) = hour")}
      FROM hours`,
    funnel: `SELECT ${funnel}`,
    regions: byPlace(
      "iif(f.province IS NULL, NULL, f.province_id)",
      `${ofProvince("name")} AS province, ${ofProvince("iso_code")} AS iso_code,
        ${today("base_region", "region_name", regionId)} AS region`,
    ),
    // A fact counts for the region that its province was in at the time.
    "regions?by=region": byPlace("f.region", "place AS region"),
  };
}

function rankings(asked, random) {
  const limit = random.pick([2, 20]);
  const top = (rows, order) => `SELECT row_number() OVER (ORDER BY ${order}) AS rank, * FROM (${rows})
    ORDER BY rank LIMIT ${limit}`;
  const topIds = (cube, id, [table, name], measures, by) =>
    top(
      `SELECT f.${id} AS id, ${today(table, name, `f.${id}`)} AS name, ${measures}
        FROM ${within(asked, cube)} f WHERE f.${id} IS NOT NULL GROUP BY 1`,
      `${by} DESC, CAST(id AS INT)`,
    );
  const sales = ["amount", "quantity", "orders"];
  const by = random.pick(sales);
  const sold = sales.map((measure) => `${MEASURES.order_lines[measure]} AS ${measure}`);
  const sellers = (id, ...label) => topIds("order_lines", id, label, sold, by);
  const claims = "count(*) AS claimed, sum(_is_used) AS used";
  const searched = (keyword, from) =>
    top(
      `SELECT ${keyword} AS keyword, count(*) AS searches FROM ${from} GROUP BY 1`,
      "searches DESC, keyword",
    );
  const cut = limit === 20 ? "" : `&limit=${limit}`;
  const level = random.between(1, 3);
  return {
    [`top/skus?by=${by}${cut}`]: sellers("sku_id", "sku_info", "sku_name"),
    [`top/spus?by=${by}${cut}`]: sellers("spu_id", "spu_info", "spu_name"),
    [`top/brands?by=${by}${cut}`]: sellers("brand_id", "base_trademark", "tm_name"),
    [`top/categories?by=${by}&level=${level}${cut}`]: sellers(
      `category${level}_id`,
      `base_category${level}`,
      "name",
    ),
    [`top/coupons?limit=${limit}`]: topIds(
      "coupons",
      "coupon_id",
      ["coupon_info", "coupon_name"],
      claims,
      "claimed",
    ),
    [`top/keywords?by=keyword${cut}`]: searched("keyword", within(asked, "searches")),
    [`top/keywords?by=word${cut}`]: searched("value", `${within(asked, "searches")}, json_each(_words)`),
  };
}

function risks(week, random) {
  const users = (cube, measures, having) =>
    `SELECT user_id, ${measures} FROM ${within(week, cube)} WHERE user_id IS NOT NULL GROUP BY 1 HAVING ${having}`;
  const lists = {
    "bad-reviews": (min = 3) =>
      users("comments", "count(DISTINCT iif(appraise = '1203', order_id, NULL)) AS count", `count >= ${min}`),
    complaints: (min = 2) => users("complaints", "count(*) AS count", `count >= ${min}`),
    "coupon-abuse": (min = 10) =>
      users("coupons", "count(*) AS count, sum(_is_used) AS used", `count >= ${min} AND used * 5 <= count`),
    refunds: (min = 3) => users("refunds", "count(DISTINCT order_id) AS count", `count >= ${min}`),
  };
  const min = random.pick([undefined, 1, 2]);
  const named = Object.entries(lists);
  const listed = named.map(([name, list]) => `SELECT user_id, '${name}' AS reason FROM (${list()})`);
  return {
    ...Object.fromEntries(
      named.map(([name, list]) => [`risk/${name}${min ? `?min=${min}` : ""}`, list(min)]),
    ),
    "risk/blacklist": `SELECT user_id, group_concat(reason ORDER BY reason) AS reasons
      FROM (${listed.join(" UNION ALL ")}) GROUP BY 1 HAVING count(*) >= 2`,
  };
}
