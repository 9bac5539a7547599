CREATE TABLE applog (
  common ROW<mid STRING, uid STRING, ch STRING, ar STRING, ba STRING, md STRING, os STRING, vc STRING, is_new STRING>,
  page ROW<page_id STRING, last_page_id STRING, item STRING, item_type STRING, source_type STRING, during_time BIGINT>,
  `start` ROW<entry STRING, loading_time INT, open_ad_id INT, open_ad_ms INT, open_ad_skip_ms INT>,
  err ROW<error_code INT, msg STRING>,
  displays ARRAY<ROW<display_type STRING, item STRING, item_type STRING, `order` INT, pos_id INT>>,
  actions ARRAY<ROW<action_id STRING, item STRING, item_type STRING, ts BIGINT>>,
  ts BIGINT,
  arrival AS PROCTIME()
) WITH ('format' = 'json', $APPLOG);

CREATE TABLE cdc (
  `table` STRING,
  data ROW<
    id BIGINT, order_id BIGINT, sku_id BIGINT, sku_name STRING, sku_num INT, split_total_amount DECIMAL(16, 2),
    user_id BIGINT, province_id BIGINT, total_amount DECIMAL(16, 2), create_time STRING,
    gender STRING, birthday STRING, name STRING, spu_id BIGINT, spu_name STRING, tm_id BIGINT, tm_name STRING,
    category3_id BIGINT, category2_id BIGINT, category1_id BIGINT>,
  arrival AS PROCTIME()
) WITH ('format' = 'json', $CDC);

CREATE VIEW logs AS SELECT * FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY common.mid, ts, page.page_id, page.during_time ORDER BY arrival) AS nth
  FROM applog
) WHERE nth = 1;

-- Each row as it first came. FlinkJob.java offers this view as `shop`.
CREATE VIEW changes AS SELECT * FROM (
  SELECT `table` AS source, c.data.*, ROW_NUMBER() OVER (PARTITION BY `table`, c.data.id ORDER BY arrival) AS nth
  FROM cdc c
  WHERE `table` IN ('order_detail', 'order_info', 'user_info', 'base_province', 'sku_info', 'spu_info',
    'base_trademark', 'base_category3', 'base_category2', 'base_category1')
) WHERE nth = 1;

CREATE VIEW pages AS SELECT ts, l.common.*, l.page.* FROM logs l WHERE page IS NOT NULL;

CREATE VIEW starts AS SELECT ts, l.common.*, l.`start`.* FROM logs l WHERE `start` IS NOT NULL;

CREATE VIEW errors AS SELECT ts, l.common.*, l.err.* FROM logs l WHERE err IS NOT NULL;

CREATE VIEW displays AS
SELECT l.ts, l.common.mid, l.common.uid, l.common.ch, l.page.page_id, d.* FROM logs l, UNNEST(l.displays) d;

CREATE VIEW actions AS
SELECT l.common.mid, l.common.uid, l.common.ch, l.page.page_id, a.* FROM logs l, UNNEST(l.actions) a;

CREATE VIEW visitors AS SELECT ts, mid, uid, ch, ar, is_new FROM (
  SELECT ts, l.common.*, ROW_NUMBER() OVER (PARTITION BY l.common.mid, (ts + 28800000) / 86400000 ORDER BY arrival) AS nth
  FROM logs l WHERE page IS NOT NULL
) WHERE nth = 1;

CREATE VIEW order_lines AS
SELECT d.split_total_amount, d.id, d.order_id, d.sku_id, d.sku_name, d.sku_num, o.user_id, o.total_amount,
  o.create_time, u.gender, u.birthday, p.name AS province, spu.spu_name, tm.tm_name,
  c3.name AS category3, c2.name AS category2, c1.name AS category1
FROM shop d
JOIN shop o ON o.source = 'order_info' AND o.id = d.order_id
JOIN shop u ON u.source = 'user_info' AND u.id = o.user_id
JOIN shop p ON p.source = 'base_province' AND p.id = o.province_id
JOIN (
  shop sku
  JOIN shop spu ON spu.source = 'spu_info' AND spu.id = sku.spu_id
  JOIN shop tm ON tm.source = 'base_trademark' AND tm.id = sku.tm_id
  JOIN shop c3 ON c3.source = 'base_category3' AND c3.id = sku.category3_id
  JOIN shop c2 ON c2.source = 'base_category2' AND c2.id = c3.category2_id
  JOIN shop c1 ON c1.source = 'base_category1' AND c1.id = c2.category1_id
) ON sku.source = 'sku_info' AND sku.id = d.sku_id
WHERE d.source = 'order_detail'
