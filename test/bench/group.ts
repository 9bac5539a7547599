import { cpus } from "node:os";
import { eventually, kafkaPeer } from "../e2e/support/kafka.ts";
import { privateService } from "../e2e/support/services.ts";
import { backlogOn, PARTITIONS, SOURCES } from "./backlog.ts";
import { PLAIN } from "./input.ts";
import { checkTotals, cpuSecondsOf, settled } from "./load.ts";
import { megabytes, peakMemoryBytes, percent, perSecond, show, showTable, timed } from "./measure.ts";
import { startStack } from "./stack.ts";

const SIZES = [1, 2, 3];
/** The first takes in the dimensions and lets each process compile its code, and is not counted. */
const ROUNDS = 1 + SIZES.length;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** The groups take turns, in another order each round, so that a machine whose speed drifts favours none. */
export async function group(bench) {
  await using held = new AsyncDisposableStack();
  const { files, totals } = await bench.input(PLAIN);
  const mariadb = held.adopt(await privateService("mariadb"), ({ stop }) => stop());
  const servers = {
    ...(await startStack(held, "clickhouse", PARTITIONS)),
    FRESHET_CONTROL_URL: `${mariadb.url}/gmall`,
  };
  const kafka = held.adopt(await kafkaPeer(servers.FRESHET_KAFKA_BROKERS), (peer) => peer.close());
  const groups = [];
  for (const size of SIZES) groups.push(await formGroup(bench, held, size, { kafka, servers }));

  const everyone = groups.flatMap(({ members }) => members);
  const perRound = Math.ceil(files.length / ROUNDS);
  for (let round = 0; round < ROUNDS; round++) {
    for (const { members, backlog, rounds } of groups.map((_, at) => groups[(at + round) % groups.length])) {
      const { records, release } = await backlog.stage(files.slice(round * perRound, (round + 1) * perRound));
      const before = await cpuSeconds(members, everyone);
      const elapsedMs = await timed(() => release().then(() => settled(members[0])));
      const [own, ofServers] = (await cpuSeconds(members, everyone)).map((after, at) => after - before[at]);
      rounds.push({ records, elapsedMs, own, ofServers });
    }
  }
  for (const member of everyone) await checkTotals(member, totals);
  await showGroups(groups);
}

async function formGroup(bench, held, size, { kafka, servers }) {
  const namespace = kafka.namespace();
  const topics = SOURCES.map((source) => `${source}=${namespace}-${source}`).join();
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
  const backlog = held.use(await backlogOn(kafka, servers.FRESHET_KAFKA_BROKERS, namespace));
  return { members, backlog, rounds: [] };
}

/** Of these processes, and of the servers. */
async function cpuSeconds(members, everyone) {
  const [own, all] = await Promise.all(
    [members, everyone].map((some) => Promise.all(some.map(cpuSecondsOf))),
  );
  const machine = sum(cpus().map(({ times }) => times.user + times.nice + times.sys)) / 1000;
  return [sum(own), machine - sum(all) - sum(Object.values(process.cpuUsage())) / 1e6];
}

async function showGroups(groups) {
  const columns = ["Rate", "Freshet's CPU for a record", "Against one fewer", "In each round"];
  showTable(`A group on ${PARTITIONS} partitions`, ...columns, "The servers' CPU", "Largest peak");
  let fewerMicros = 0;
  for (const { members, rounds } of groups) {
    const total = (name) => sum(rounds.slice(1).map((round) => round[name]));
    const [micros, serversMicros] = ["own", "ofServers"].map(
      (name) => (1e6 * total(name)) / total("records"),
    );
    show(
      members.length,
      perSecond(total("records"), total("elapsedMs")),
      `${micros.toFixed(1)} µs`,
      fewerMicros ? percent(micros / fewerMicros - 1) : "",
      rounds.map(({ own, records }) => ((1e6 * own) / records).toFixed(1)).join(", "),
      `${serversMicros.toFixed(1)} µs`,
      megabytes(Math.max(...(await Promise.all(members.map(peakMemoryBytes))))),
    );
    fewerMicros = micros;
  }
}
