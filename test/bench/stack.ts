import { availableParallelism } from "node:os";
import { Redis } from "ioredis";
import { freshNamespace, privateService } from "../e2e/support/services.ts";
import { measureAnswers } from "./answers.ts";
import { measureBareBulk } from "./bare-bulk.ts";
import { measureExports, measureSingles } from "./features.ts";
import { PLAIN } from "./input.ts";
import { checkTotals, measureLoad, settled } from "./load.ts";
import { megabytes, percent, show, showTable, whole } from "./measure.ts";
import { measurePeers, peerTotalsOf } from "./peers/compare.ts";
import { measureFreshness } from "./steady.ts";

/** Elasticsearch gets this much of the records, and of the steady rate. */
export const ELASTICSEARCH_SHARE = 0.1;

export const clickhouse = (bench) =>
  measureStack(bench, "clickhouse", 1, async ({ server, settings, input, rate }) => {
    const [totals, broker] = [await peerTotalsOf(server), settings.FRESHET_KAFKA_BROKERS];
    await measurePeers(bench, input, { totals, broker, rates: { "from full topics": rate } });
  });

export const elasticsearch = (bench) =>
  measureStack(bench, "elasticsearch", ELASTICSEARCH_SHARE, async ({ settings, input, rate }) => {
    const bareMs = await measureBareBulk(settings.FRESHET_SINK_URL, settings.FRESHET_NAMESPACE);
    show(
      "Freshet from full topics, of the bare load's rate",
      percent(rate / ((1000 * input.records) / bareMs)),
    );
  });

/** Starts Kafka, Redis and a sink, which last as long as `held`, and gives their settings. */
export async function startStack(held, sink, partitions) {
  const urlOf = async (name, options) =>
    held.adopt(await privateService(name, options), ({ stop }) => stop()).url;
  return {
    FRESHET_KAFKA_BROKERS: await urlOf("kafka", { config: [`num.partitions=${partitions}`] }),
    FRESHET_REDIS_URL: await urlOf("redis"),
    FRESHET_SINK: sink,
    FRESHET_SINK_URL: await urlOf(sink),
  };
}

/** `compare` runs when Freshet has read the topics, which then hold the input and nothing else. */
async function measureStack(bench, sink, share, compare) {
  await using held = new AsyncDisposableStack();
  const input = await bench.input(PLAIN, share);
  const servers = await startStack(held, sink, availableParallelism());
  const newSettings = () => ({
    ...servers,
    FRESHET_DATA_DIR: held.use(bench.scratch()).path,
    FRESHET_NAMESPACE: freshNamespace(),
  });

  showTable(`Kafka, Redis and ${sink}`);
  await using sentTo = await bench.start(newSettings());
  await measureLoad("Over HTTP", sentTo, input);
  await sentTo.stop();
  await showRedisBytes(servers.FRESHET_REDIS_URL, input.totals.orders);

  // A new namespace reads the same topics from their beginning.
  const settings = newSettings();
  await using server = await bench.start(settings);
  const rate = await measureLoad("From full topics", server, input, () => settled(server));
  await compare({ server, settings, input, rate });

  const steady = { rate: bench.rate * share, seconds: bench.seconds };
  await checkTotals(server, ...(await measureFreshness(server, bench.sized(PLAIN, share), steady)));
  await measureSingles(bench, server);
  await measureExports(server);
  await measureAnswers(`${sink}, with no load`, server, bench.seconds);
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
    `${megabytes(used)}: ${whole(orderBytes / orders)} bytes an order, ` +
      `${whole((used - orderBytes) / (all.keys - ofOrders.keys))} for each other key`,
  );
  await redis.flushall();
  await redis.quit();
}
