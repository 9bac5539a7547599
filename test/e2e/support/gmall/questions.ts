import { DAYS } from "./workload.ts";

const LINES = `(
  SELECT d.id, d.order_id, d.sku_id, CAST(d.sku_num AS SIGNED) AS sku_num,
    COALESCE(d.split_total_amount, d.order_price * CAST(d.sku_num AS SIGNED)) AS amount,
    o.create_time, o.order_status, o.user_id, o.province_id
  FROM order_detail d JOIN order_info o ON o.id = d.order_id) l
  LEFT JOIN sku_info s ON s.id = l.sku_id`;
const PAYMENTS = "(SELECT * FROM payment_info WHERE payment_status = '1602') pay";

const text = (column) => `CAST(${column} AS CHAR)`;
const instant = (column) => `DATE_FORMAT(${column}, '%Y-%m-%dT%H:%i:%s+08:00')`;
const words = (names) => names.split(" ").filter(Boolean);

/** Each gives the same rows from the API and from SQL, as arrays of values, in any order. */
function adHoc(cube, dimensions, measures, sql) {
  const ask = (api) => api.rows(cube, words(measures), words(dimensions));
  return { name: `${cube}: ${measures} by ${dimensions}`, ask, sql };
}

function report(path, columns, sql) {
  const ask = async (api) => (await api.bi(path)).map((row) => words(columns).map((column) => row[column]));
  return { name: path, ask, sql };
}

function reports(day) {
  const on = (column) => `DATE(${column}) = '${day}'`;
  const top = (path, table, name, id) =>
    report(
      `top/${path}?date=${day}`,
      "rank id name amount quantity orders",
      `SELECT ROW_NUMBER() OVER (ORDER BY SUM(amount) DESC, ${id}), ${text(id)}, MAX(t.${name}),
         SUM(amount), SUM(sku_num), COUNT(DISTINCT order_id)
       FROM ${LINES} LEFT JOIN ${table} t ON t.id = ${id}
       WHERE ${on("create_time")} AND ${id} IS NOT NULL GROUP BY ${id}`,
    );
  return [
    report(
      `overview?date=${day}`,
      "orders amount payments paid_amount refunds refund_amount",
      `SELECT * FROM
         (SELECT COUNT(*) orders FROM order_info WHERE ${on("create_time")}) a,
         (SELECT COALESCE(SUM(amount), 0) amount FROM ${LINES} WHERE ${on("create_time")}) b,
         (SELECT COUNT(*) payments, COALESCE(SUM(total_amount), 0) paid FROM ${PAYMENTS} WHERE ${on("callback_time")}) c,
         (SELECT COUNT(*) refunds, COALESCE(SUM(refund_amount), 0) refunded FROM order_refund_info WHERE ${on("create_time")}) d`,
    ),
    top("skus", "sku_info", "sku_name", "l.sku_id"),
    top("spus", "spu_info", "spu_name", "s.spu_id"),
    top("brands", "base_trademark", "tm_name", "s.tm_id"),
    top("categories", "base_category3", "name", "s.category3_id"),
    report(
      `top/coupons?date=${day}`,
      "id name claimed used",
      `SELECT ${text("coupon_id")}, MAX(coupon_name), COUNT(*), COUNT(used_time)
       FROM coupon_use LEFT JOIN coupon_info c ON c.id = coupon_id WHERE ${on("get_time")} GROUP BY coupon_id`,
    ),
    report(
      `risk/refunds?date=${day}&min=1&limit=1000`,
      "user_id count",
      `SELECT ${text("user_id")}, COUNT(DISTINCT order_id) FROM order_refund_info
       WHERE DATE(create_time) <= '${day}' GROUP BY user_id`,
    ),
  ];
}

export const QUESTIONS = [
  ...DAYS.flatMap(reports),
  adHoc(
    "orders",
    "order_id order_status time",
    "count amount",
    `SELECT ${text("id")}, order_status, ${instant("create_time")}, 1, total_amount FROM order_info`,
  ),
  adHoc(
    "order_lines",
    "line_id order_id order_status time",
    "count amount",
    `SELECT ${text("l.id")}, ${text("order_id")}, order_status, ${instant("create_time")}, 1, amount FROM ${LINES}`,
  ),
  adHoc(
    "order_lines",
    "region province category1",
    "amount quantity orders buyers",
    `SELECT region_name, p.name, c1.name, SUM(amount), SUM(sku_num), COUNT(DISTINCT order_id), COUNT(DISTINCT user_id)
     FROM ${LINES}
     LEFT JOIN base_province p ON p.id = province_id LEFT JOIN base_region r ON r.id = p.region_id
     LEFT JOIN base_category3 c3 ON c3.id = s.category3_id LEFT JOIN base_category2 c2 ON c2.id = c3.category2_id
     LEFT JOIN base_category1 c1 ON c1.id = c2.category1_id GROUP BY 1, 2, 3`,
  ),
  adHoc(
    "order_lines",
    "gender age",
    "amount buyers",
    `SELECT gender, TIMESTAMPDIFF(YEAR, birthday, create_time), SUM(amount), COUNT(DISTINCT user_id)
     FROM ${LINES} LEFT JOIN user_info u ON u.id = user_id GROUP BY 1, 2`,
  ),
  adHoc(
    "payments",
    "payment_type province",
    "count amount payers",
    `SELECT payment_type, p.name, COUNT(*), SUM(pay.total_amount), COUNT(DISTINCT pay.user_id) FROM ${PAYMENTS}
     LEFT JOIN order_info o ON o.id = order_id LEFT JOIN base_province p ON p.id = province_id GROUP BY 1, 2`,
  ),
  adHoc("comments", "comment_id appraise", "count", `SELECT ${text("id")}, appraise, 1 FROM comment_info`),
];
