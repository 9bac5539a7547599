"""Runs the job for each three arguments (input, output folder, written or discarded), and times it."""

import os
import sys
import time

from pyspark.sql import SparkSession
from pyspark.sql.functions import array, from_json, inline, substring_index

CORES = os.cpu_count()
FILES_PER_BATCH = 100
MESSAGES_PER_BATCH = 700_000
TOPICS = {"applog": "ODS_BASE_LOG", "cdc": "ODS_BASE_DB"}

APPLOG = """
  common STRUCT<mid STRING, uid STRING, ch STRING, ar STRING, ba STRING, md STRING, os STRING, vc STRING, is_new STRING>,
  page STRUCT<page_id STRING, last_page_id STRING, item STRING, item_type STRING, source_type STRING, during_time BIGINT>,
  start STRUCT<entry STRING, loading_time INT, open_ad_id INT, open_ad_ms INT, open_ad_skip_ms INT>,
  err STRUCT<error_code INT, msg STRING>,
  displays ARRAY<STRUCT<display_type STRING, item STRING, item_type STRING, `order` INT, pos_id INT>>,
  actions ARRAY<STRUCT<action_id STRING, item STRING, item_type STRING, ts BIGINT>>,
  ts BIGINT"""

# A page view is followed by a visit, so that one reading and one keyed state serve both kinds of dedup.
KEYED = """
  SELECT is_visit, common, ts,
    IF(is_visit, xxhash64(common.mid, (ts + 28800000) DIV 86400000),
       xxhash64(common.mid, ts, page.page_id, page.during_time)) AS key,
    IF(is_visit, NULL, struct(page, start, err, displays, actions)) AS log
  FROM applog LATERAL VIEW explode(IF(page IS NULL, array(false), array(false, true))) AS is_visit"""

WHO = "common.mid, common.uid, common.ch"
SPLIT = {
    "pages": "SELECT ts, common.*, log.page.* FROM batch WHERE log.page IS NOT NULL",
    "starts": "SELECT ts, common.*, log.start.* FROM batch WHERE log.start IS NOT NULL",
    "errors": "SELECT ts, common.*, log.err.* FROM batch WHERE log.err IS NOT NULL",
    "displays": f"SELECT ts, {WHO}, log.page.page_id, inline(log.displays) FROM batch",
    "actions": f"SELECT {WHO}, log.page.page_id, inline(log.actions) FROM batch",
    "visitors": f"SELECT ts, {WHO}, common.ar, common.is_new FROM batch WHERE is_visit",
}

FACTS = {
    "order_detail": "order_id BIGINT, sku_id BIGINT, sku_name STRING, sku_num INT, split_total_amount DECIMAL(16, 2)",
    "order_info": "user_id BIGINT, province_id BIGINT, total_amount DECIMAL(16, 2), create_time STRING",
}
DIMENSIONS = {
    "user_info": "gender STRING, birthday STRING",
    "base_province": "name STRING",
    "sku_info": "spu_id BIGINT, tm_id BIGINT, category3_id BIGINT",
    "spu_info": "spu_name STRING",
    "base_trademark": "tm_name STRING",
    "base_category3": "name STRING, category2_id BIGINT",
    "base_category2": "name STRING, category1_id BIGINT",
    "base_category1": "name STRING",
}
ORDER_LINES = """
  SELECT /*+ BROADCAST(u, p, sku, spu, tm, c3, c2, c1) */
    split_total_amount, d.id, order_id, sku_id, sku_name, sku_num, user_id, total_amount, create_time,
    gender, birthday, p.name AS province, spu_name, tm_name,
    c3.name AS category3, c2.name AS category2, c1.name AS category1
  FROM order_detail d
  JOIN order_info o ON o.id = order_id
  JOIN user_info u ON u.id = user_id
  JOIN base_province p ON p.id = province_id
  JOIN sku_info sku ON sku.id = sku_id
  JOIN spu_info spu ON spu.id = spu_id
  JOIN base_trademark tm ON tm.id = tm_id
  JOIN base_category3 c3 ON c3.id = category3_id
  JOIN base_category2 c2 ON c2.id = category2_id
  JOIN base_category1 c1 ON c1.id = category1_id"""

spark = SparkSession.builder.master(f"local[{CORES}]").config(map={
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.driver.memory": "6g",
    "spark.driver.extraJavaOptions": "-Xms6g -XX:+UseParallelGC",
    "spark.local.dir": os.getcwd(),
    "spark.sql.shuffle.partitions": CORES,
    "spark.sql.files.openCostInBytes": 0,
    "spark.sql.sources.parallelPartitionDiscovery.threshold": 1_000_000,
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
}).getOrCreate()


def changes_to(lines, *tables):
    """Picks lines by their text, which spares parsing those of other tables."""
    return lines.where(substring_index(substring_index("value", '"', 8), '"', -1).isin(*tables))


def rows_of(lines, table, columns):
    data = f"from_json(value, 'data STRUCT<id BIGINT, {columns}>').data"
    return changes_to(lines, table).selectExpr(f"inline(array({data}))").dropDuplicates(["id"])


def read(reader, source, name, schema=None):
    """The source is a folder's absolute path, or a Kafka broker. With no schema, this gives lines of text."""
    if source.startswith("/"):
        files = reader.option("maxFilesPerTrigger", FILES_PER_BATCH)
        return files.json(f"{source}/{name}", schema) if schema else files.text(f"{source}/{name}")
    lines = reader.format("kafka").options(**{
        "kafka.bootstrap.servers": source,
        "kafka.max.poll.records": 10_000,
        "subscribe": TOPICS[name],
        "startingOffsets": "earliest",
        "maxOffsetsPerTrigger": MESSAGES_PER_BATCH,
    }).load().selectExpr("string(value) AS value")
    return lines.select(inline(array(from_json("value", schema)))) if schema else lines


def run(source, target, sink):
    def start(writer, name):
        return writer.option("checkpointLocation", f"{target}/checkpoints/{name}").trigger(availableNow=True).start()

    def split(batch, _):
        batch.persist().createOrReplaceTempView("batch")
        for name, query in SPLIT.items():
            batch.sparkSession.sql(query).write.format(sink).mode("append").save(f"{target}/{name}")
        batch.unpersist()

    read(spark.readStream, source, "applog", APPLOG).createOrReplaceTempView("applog")
    traffic = start(spark.sql(KEYED).dropDuplicates(["key"]).writeStream.foreachBatch(split), "traffic")

    static = changes_to(read(spark.read, source, "cdc"), *DIMENSIONS).persist()
    for name, columns in DIMENSIONS.items():
        rows_of(static, name, columns).persist().createOrReplaceTempView(name)
    for name, columns in FACTS.items():
        rows_of(read(spark.readStream, source, "cdc"), name, columns).createOrReplaceTempView(name)
    writer = spark.sql(ORDER_LINES).writeStream.format(sink).option("path", f"{target}/order_lines")
    trade = start(writer, "trade")

    traffic.awaitTermination()
    trade.awaitTermination()
    spark.catalog.clearCache()


for source, target, fate in zip(*[iter(sys.argv[1:])] * 3):
    began = time.monotonic()
    run(source, target, "parquet" if fate == "written" else "noop")
    print(f"elapsed ms: {1000 * (time.monotonic() - began)}")
spark.stop()
