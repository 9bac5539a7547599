import { afterAll, expect, test } from "bun:test";
import { RUNTIMES, startProcess } from "../support/process.ts";
import { scratchFolder } from "../support/warehouse.ts";
import { namespaceIn } from "./support/elasticsearch.ts";
import { openShop } from "./support/gmall/shop.ts";
import { capturedDatabase, freshNamespace, service } from "./support/services.ts";

const CHAINS = [
  { sink: "duckdb", runtime: "bun", seed: 1 },
  { sink: "clickhouse", runtime: "bun", seed: 2 },
  { sink: "elasticsearch", runtime: "deno", seed: 3 },
];

const source = await capturedDatabase();
afterAll(source.stop);

for (const { sink, runtime, seed } of CHAINS) {
  test(`SQL statements reach ${sink} through Maxwell, Kafka and Redis, across a SIGKILL on ${runtime}`, async () => {
    using folder = scratchFolder();
    await using shop = await openShop(source.url, seed);
    const [namespace, sinkUrl] = [freshNamespace(), sink === "duckdb" ? "" : (await service(sink)).url];
    const settings = {
      FRESHET_DATA_DIR: folder.path,
      FRESHET_NAMESPACE: namespace,
      FRESHET_KAFKA_BROKERS: (await service("kafka")).url,
      FRESHET_KAFKA_TOPICS: `applog=${source.topic}_log,cdc=${source.topic}`,
      FRESHET_DATABASES: shop.database,
      FRESHET_REDIS_URL: (await service("redis")).url,
      FRESHET_SINK: sink,
      FRESHET_SINK_URL: sinkUrl,
    };
    // A node holds only so many shards, and other tests need it too.
    await using _indices = sink === "elasticsearch" ? namespaceIn(sinkUrl, namespace) : null;
    const start = () => startProcess(settings, { runtime: RUNTIMES[runtime] });

    await using first = await start();
    expect(await shop.differences(first)).not.toBeEmpty();

    // The bootstraps overlap live changes, and some facts name dimension rows that do not exist yet.
    for (const table_name of shop.tables) {
      await shop.sql("INSERT INTO maxwell.bootstrap SET ?", [{ database_name: shop.database, table_name }]);
      await shop.work(10);
    }
    expect(await shop.lastingDifferences(first)).toEqual([]);

    // The kill comes once a burst has begun to show, and the shop goes on without the warehouse.
    const orders = () => first.rows("orders", ["count", "amount"]);
    const before = await orders();
    await shop.addLateDimensions();
    do await shop.work(100);
    while (Bun.deepEquals(await orders(), before));
    await Promise.all([shop.work(300), first.stop("SIGKILL")]);

    await using second = await start();
    await shop.work(200);
    expect(await shop.lastingDifferences(second)).toEqual([]);
    expect(await second.get("/v1/dead-letters")).toEqual([]);
  });
}
