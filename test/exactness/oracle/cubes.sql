-- Each cube as a table of its dimensions. Columns that start with _ only feed measures and other tables.
-- Calls that start with $ are written out by macros.ts.

CREATE VIEW successful_payments AS
SELECT *, coalesce(callback_time, create_time) AS time FROM payment_info
WHERE payment_status = '1602' OR (payment_status IS NULL AND callback_time IS NOT NULL);

CREATE TABLE orders AS
WITH logged AS (SELECT order_id, order_status, min(operate_time) AS time FROM order_status_log GROUP BY 1, 2),
paid AS (SELECT order_id, min(time) AS time FROM successful_payments GROUP BY 1)
SELECT o.create_time AS time, o.id AS order_id, o.order_status, o.user_id,
  o.province_id, p.name AS province, r.region_name AS region,
  coalesce(paying.time, paid.time, iif(o.order_status = '1002', o.operate_time, NULL)) AS paid_time,
  coalesce(finishing.time, iif(o.order_status = '1004', o.operate_time, NULL)) AS finished_time,
  coalesce(cancelling.time, iif(o.order_status = '1003', o.operate_time, NULL)) AS cancelled_time,
  coalesce(refunding.time, iif(o.order_status = '1006', o.operate_time, NULL)) AS refunded_time,
  coalesce(o.total_amount, o.final_total_amount) AS _cents
FROM order_info o
LEFT JOIN paid ON paid.order_id = o.id
LEFT JOIN logged paying ON paying.order_id = o.id AND paying.order_status = '1002'
LEFT JOIN logged finishing ON finishing.order_id = o.id AND finishing.order_status = '1004'
LEFT JOIN logged cancelling ON cancelling.order_id = o.id AND cancelling.order_status = '1003'
LEFT JOIN logged refunding ON refunding.order_id = o.id AND refunding.order_status = '1006'
LEFT JOIN base_province p ON p.id = o.province_id AND $version(p, o.create_time)
LEFT JOIN base_region r ON r.id = p.region_id AND $version(r, o.create_time);

CREATE TABLE order_lines AS
SELECT o.time, d.id AS line_id, o.order_id, o.order_status, o.user_id,
  u.gender, $age(u, o.time) AS age, $age_band(u, o.time) AS age_band, o.province_id, o.province, o.region,
  d.sku_id, d.sku_name, s.spu_id, spu.spu_name AS spu, s.tm_id AS brand_id, b.tm_name AS brand,
  s.category3_id, c3.name AS category3, c3.category2_id, c2.name AS category2, c2.category1_id, c1.name AS category1,
  coalesce(d.split_total_amount, d.order_price * d.sku_num) AS _cents, d.sku_num AS _units
FROM order_detail d
JOIN orders o USING (order_id)
LEFT JOIN user_info u ON u.id = o.user_id AND $version(u, o.time)
LEFT JOIN sku_info s ON s.id = d.sku_id AND $version(s, o.time)
LEFT JOIN spu_info spu ON spu.id = s.spu_id AND $version(spu, o.time)
LEFT JOIN base_trademark b ON b.id = s.tm_id AND $version(b, o.time)
LEFT JOIN base_category3 c3 ON c3.id = s.category3_id AND $version(c3, o.time)
LEFT JOIN base_category2 c2 ON c2.id = c3.category2_id AND $version(c2, o.time)
LEFT JOIN base_category1 c1 ON c1.id = c2.category1_id AND $version(c1, o.time);

CREATE TABLE payments AS
SELECT pay.time, pay.id AS payment_id, pay.payment_type, pay.user_id,
  o.province_id, p.name AS province, r.region_name AS region, pay.total_amount AS _cents
FROM successful_payments pay
LEFT JOIN order_info o ON o.id = pay.order_id
LEFT JOIN base_province p ON p.id = o.province_id AND $version(p, pay.time)
LEFT JOIN base_region r ON r.id = p.region_id AND $version(r, pay.time);

CREATE TABLE refunds AS
SELECT create_time AS time, id AS refund_id, order_id, user_id, sku_id, refund_reason_type AS reason,
  refund_amount AS _cents
FROM order_refund_info;

CREATE TABLE carts AS
SELECT create_time AS time, id AS cart_id, user_id, sku_id, sku_num AS _units FROM cart_info;

CREATE TABLE comments AS
SELECT create_time AS time, id AS comment_id, order_id, user_id, sku_id, appraise FROM comment_info;

CREATE TABLE coupons AS
SELECT get_time AS time, id AS claim_id, coupon_id, user_id,
  used_time IS NOT NULL OR coupon_status = '1403' AS _is_used
FROM coupon_use;

CREATE TABLE complaints AS
SELECT create_time AS time, id AS complaint_id, user_id, reason FROM complaint_info;

CREATE TABLE favorites AS
SELECT create_time AS time, id AS favorite_id, user_id, sku_id FROM favor_info;

CREATE INDEX base_province_area_code ON base_province (area_code);

CREATE TABLE log AS
WITH fields AS (
  SELECT record, record ->> 'ts' AS time, record ->> '$.common.mid' AS mid, record ->> '$.common.uid' AS user_id,
    record ->> '$.common.ch' AS channel, CAST(record ->> '$.common.ar' AS TEXT) AS area,
    record ->> '$.page.page_id' AS page_id
  FROM applog
)
SELECT fields.*, p.id AS province_id, p.name AS province, r.region_name AS region
FROM fields
LEFT JOIN base_province p ON (p.area_code = area OR p.id = area) AND $version(p, time)
LEFT JOIN base_region r ON r.id = p.region_id AND $version(r, time);

CREATE TABLE page_views AS
SELECT time, mid, user_id, channel, province_id, province, region, page_id,
  record ->> '$.page.last_page_id' AS last_page_id, record ->> '$.page.during_time' AS during_time,
  record ->> '$.common.is_new' = '1' AS _says_new
FROM log WHERE record -> 'page' IS NOT NULL;

-- This still holds every view that ties for first, of which the comparison keeps one.
CREATE TABLE visitors AS
WITH ranked AS (
  SELECT *, min(time) OVER (PARTITION BY mid) AS first_time,
    rank() OVER (PARTITION BY mid, $day(time) ORDER BY time, last_page_id IS NOT NULL) AS place
  FROM page_views
)
SELECT time, mid, user_id, channel, province_id, province, region,
  _says_new AND $day(time) = $day(first_time) AS is_new,
  u.gender, $age(u, time) AS age, $age_band(u, time) AS age_band
FROM ranked LEFT JOIN user_info u ON u.id = user_id AND $version(u, time)
WHERE place = 1;

CREATE TABLE searches AS
SELECT time, mid, user_id, channel, keyword, words AS _words
FROM log JOIN keywords ON typed = record ->> '$.page.item'
WHERE record ->> '$.page.item_type' = 'keyword';

CREATE TABLE app_starts AS
SELECT time, mid, user_id, channel, province, region,
  record ->> '$.start.entry' AS entry, record ->> '$.start.loading_time' AS loading_time
FROM log WHERE record -> 'start' IS NOT NULL;

CREATE TABLE displays AS
SELECT time, mid, user_id, channel, page_id, value ->> 'display_type' AS display_type,
  value ->> 'item' AS item, value ->> 'item_type' AS item_type, value ->> 'order' AS "order"
FROM log, json_each(record, '$.displays');

CREATE TABLE actions AS
SELECT coalesce(value ->> 'ts', time) AS time, mid, user_id, channel, page_id,
  value ->> 'action_id' AS action_id, value ->> 'item' AS item, value ->> 'item_type' AS item_type
FROM log, json_each(record, '$.actions');

CREATE TABLE errors AS
SELECT time, mid, user_id, channel, page_id,
  CAST(record ->> '$.err.error_code' AS TEXT) AS error_code, record ->> '$.err.msg' AS msg
FROM log WHERE record -> 'err' IS NOT NULL;
