import { readFileSync } from "node:fs";
import { cpus } from "node:os";
import { eventually, kafkaPeer } from "../e2e/support/kafka.ts";
import { privateService } from "../e2e/support/services.ts";
import { PLAIN } from "./input.ts";
import { checkTotals, cpuSecondsOf, settled } from "./load.ts";
import { megabytes, peakMemoryBytes, percent, perSecond, show, showTable, timed } from "./measure.ts";
import { startStack } from "./stack.ts";

export const GROUP_SHARE = 0.5;
const PARTITIONS = 12;
const MESSAGES_PER_SEND = 2400;
const TRANSACTION_MS = 600_000;
/** Kafka confirms a commit before its partitions show it. */
const COMMIT_MARKERS_MS = 1000;
/** Takes in the dimensions, and lets each process compile its code. */
const WARM_UP_SHARE = 0.25;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

export async function group(bench) {
  await using held = new AsyncDisposableStack();
  const input = await bench.input(PLAIN, GROUP_SHARE);
  const servers = await startStack(held, "clickhouse", PARTITIONS);
  const mariadb = held.adopt(await privateService("mariadb"), ({ stop }) => stop());
  const columns = [
    "Rate",
    "Freshet's CPU for a record",
    "Against one fewer",
    "The servers' CPU",
    "Largest peak",
  ];
  showTable(`A group on ${PARTITIONS} partitions`, ...columns);
  let fewerMicros = 0;
  for (const size of [1, 2, 3]) {
    const { rate, micros, serversMicros, peak } = await measureGroup(bench, size, input, {
      ...servers,
      FRESHET_CONTROL_URL: `${mariadb.url}/gmall`,
    });
    const added = fewerMicros ? percent(micros / fewerMicros - 1) : "";
    show(size, rate, `${micros.toFixed(1)} µs`, added, `${serversMicros.toFixed(1)} µs`, megabytes(peak));
    fewerMicros = micros;
  }
}

/**
 * The group forms on empty topics. Another producer then deals records out with no keys, so all must be shuffled.
 * They come in one transaction: a group that keeps up with its producer spends what CPU is left on smaller batches.
 */
async function measureGroup(bench, size, { files, totals }, servers) {
  await using held = new AsyncDisposableStack();
  const kafka = held.adopt(await kafkaPeer(servers.FRESHET_KAFKA_BROKERS), (peer) => peer.close());
  const namespace = kafka.namespace();
  const topics = ["applog", "cdc"].map((source) => `${source}=${namespace}-${source}`).join();
  const settings = { ...servers, FRESHET_NAMESPACE: namespace, FRESHET_KAFKA_TOPICS: topics };
  const members = [];
  while (members.length < size)
    members.push(
      held.use(await bench.start({ ...settings, FRESHET_DATA_DIR: held.use(bench.scratch()).path })),
    );
  for (const member of members) {
    await eventually(
      async () => (await member.get("/v1/status")).group.own_shards.length === PARTITIONS / size,
    );
    await settled(member);
  }

  const options = { transactionalId: namespace, maxInFlightRequests: 1, transactionTimeout: TRANSACTION_MS };
  const producer = held.adopt(kafka.producerOf(options), (opened) => opened.disconnect());
  await producer.connect();
  const stage = async (some) => {
    const transaction = await producer.transaction();
    let records = 0;
    for (const { source, path } of some) {
      const lines = readFileSync(path, "utf8").trimEnd().split("\n");
      records += lines.length;
      const messages = lines.map((value) => ({ value }));
      while (messages.length > 0)
        await transaction.send({
          topic: `${namespace}-${source}`,
          messages: messages.splice(0, MESSAGES_PER_SEND),
        });
    }
    const release = async () => {
      await transaction.commit();
      await Bun.sleep(COMMIT_MARKERS_MS);
      await settled(members[0]);
    };
    return { records, release };
  };
  const cpuSeconds = async () => {
    const own = sum(await Promise.all(members.map(cpuSecondsOf)));
    const machine = sum(cpus().map(({ times }) => times.user + times.nice + times.sys)) / 1000;
    return [own, machine - own - sum(Object.values(process.cpuUsage())) / 1e6];
  };

  const warmUpFiles = Math.ceil(files.length * WARM_UP_SHARE);
  await (await stage(files.slice(0, warmUpFiles))).release();
  const { records, release } = await stage(files.slice(warmUpFiles));
  const before = await cpuSeconds();
  const elapsedMs = await timed(release);
  const [micros, serversMicros] = (await cpuSeconds()).map(
    (after, at) => (1e6 * (after - before[at])) / records,
  );
  for (const member of members) await checkTotals(member, totals);
  const peak = Math.max(...(await Promise.all(members.map(peakMemoryBytes))));
  return { rate: perSecond(records, elapsedMs), micros, serversMicros, peak };
}
