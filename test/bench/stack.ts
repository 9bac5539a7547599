import { Redis } from "ioredis";
import { freshNamespace, privateService } from "../e2e/support/services.ts";
import { RUNTIMES, startProcess } from "../support/process.ts";
import { scratchFolder } from "../support/warehouse.ts";
import { measureAnswers } from "./answers.ts";
import { measureFreshness } from "./freshness.ts";
import { benchmarkShop } from "./input.ts";
import { metric, show, timed } from "./measure.ts";
import { measureThroughput, prepareInput, showLoad } from "./throughput.ts";

/** Kafka, Redis and a sink on a server, all on the cores that Freshet has. */
export async function measureStack(sink, options) {
  await using held = new AsyncDisposableStack();
  const shop = benchmarkShop(options);
  const input = prepareInput(shop, options.records, held.use(scratchFolder()).path);
  const urlOf = async (name) => held.adopt(await privateService(name), (server) => server.stop()).url;
  const servers = {
    FRESHET_KAFKA_BROKERS: await urlOf("kafka"),
    FRESHET_REDIS_URL: await urlOf("redis"),
    FRESHET_SINK: sink,
    FRESHET_SINK_URL: await urlOf(sink),
  };
  const start = () => {
    const own = { FRESHET_DATA_DIR: held.use(scratchFolder()).path, FRESHET_NAMESPACE: freshNamespace() };
    return startProcess({ ...servers, ...own }, { runtime: RUNTIMES[options.runtime] });
  };

  await using sentTo = await start();
  await measureThroughput(sentTo, input);
  await sentTo.stop();
  await showRedisBytes(servers.FRESHET_REDIS_URL, input.expected.orders);

  // A new namespace reads the same topics from their beginning.
  await using reading = await start();
  const cpuBefore = await metric(reading, "process_cpu_seconds_total");
  const elapsedMs = await timed(async () => {
    while (!(await reading.post("/v1/ingest/cdc?wait=true", "")).ok) await Bun.sleep(100);
  });
  await showLoad("throughput from full topics", reading, input, { elapsedMs, cpuBefore });
  await measureFreshness(reading, shop, options);
  await measureAnswers(reading);
}

/** Redis's own figure for the hash, shared out by the bytes and the number of each part's keys. */
async function showRedisBytes(url, orders) {
  const redis = new Redis(url);
  const [key] = await redis.keys("*");
  const [all, ofOrders] = [1, 2].map(() => ({ keys: 0, bytes: 0 }));
  for await (const found of redis.hscanBufferStream(key, { count: 10_000 })) {
    for (let at = 0; at < found.length; at += 2) {
      for (const part of /^(cdc\/(order|payment|refund)|join)/.test(found[at]) ? [all, ofOrders] : [all]) {
        part.keys++;
        part.bytes += found[at].length + found[at + 1].length;
      }
    }
  }
  const used = await redis.memory("USAGE", key, "SAMPLES", 0);
  const orderBytes = ofOrders.bytes + (ofOrders.keys * (used - all.bytes)) / all.keys;
  show(
    "Redis",
    `${Math.round(used / 1e6)} MB: ${Math.round(orderBytes / orders)} bytes an order, ` +
      `${Math.round((used - orderBytes) / (all.keys - ofOrders.keys))} for each other key`,
  );
  await redis.flushall();
  await redis.quit();
}
