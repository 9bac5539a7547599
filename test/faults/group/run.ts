import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { kafkaPeer } from "../../e2e/support/kafka.ts";
import { DIALECTS } from "../../exactness/dialects.ts";
import { randomFrom, times } from "../../exactness/random.ts";
import { randomShop } from "../../exactness/shop.ts";
import { createDatabases } from "./database.ts";
import { Member } from "./member.ts";
import { Outages } from "./outages.ts";
import { unlessStuck, within } from "./patience.ts";
import { inject, planOf } from "./schedule.ts";
import { startServers } from "./servers.ts";
import { PARTITIONS, TOPICS, Traffic } from "./traffic.ts";
import { wrongAnswers } from "./verdict.ts";

const PROCESSES = 3;
const USUAL_MS_PER_FAULT = 3000;
const STATUS_PATIENCE_MS = 5000;
const SCALE_MIN = 15;

// The load is reordered freely.
const dialects = DIALECTS.filter((dialect) => !dialect.keepsSecondsWhole);

/** What the faults and the senders of one run share. */
class Run {
  members = [];
  outages = new Outages();
  #joined = new AsyncDisposableStack();
  #names = 0;
  #failure = new AbortController();
  fail = (error) => this.#failure.abort(error);

  constructor({ interrupted = this.#failure.signal, ...parts }) {
    Object.assign(this, parts, { signal: AbortSignal.any([interrupted, this.#failure.signal]) });
  }

  /** Starts a process with a data folder of its own. */
  async join() {
    const member = this.#joined.use(new Member(`process-${++this.#names}`, this));
    await member.start();
    this.members.push(member);
  }

  /** One process on the embedded state and tables, which reads the group's input from its beginning. */
  async startAlone() {
    const settings = { FRESHET_KAFKA_BROKERS: this.servers.kafka.url, FRESHET_NAMESPACE: "alone" };
    const alone = this.#joined.use(new Member("alone", { ...this, settings }));
    await alone.start();
    return alone;
  }

  note(text) {
    appendFileSync(join(this.folder, "faults.log"), `${new Date().toISOString()}  ${text}\n`);
  }

  /** What each process says of itself, or why it does not. */
  statuses() {
    const ask = async ({ name, api }) => ({
      name,
      status: await within(STATUS_PATIENCE_MS, api.get("/v1/status").catch(String), () => "no answer"),
    });
    return Promise.all(this.members.filter(({ url }) => url).map(ask));
  }

  async [Symbol.asyncDispose]() {
    this.fail(new Error("The run is over"));
    for (const { name, status } of await this.statuses())
      this.note(`status  ${name}: ${JSON.stringify(status)}`);
    await this.#joined.disposeAsync();
  }
}

const settingsOf = (servers, sink) => ({
  FRESHET_KAFKA_BROKERS: servers.kafka.relayedUrl,
  FRESHET_REDIS_URL: servers.redis.relayedUrl,
  FRESHET_SINK: sink,
  FRESHET_SINK_URL: servers[sink].relayedUrl,
  // The relay has to tell a write from a read.
  FRESHET_CONTROL_URL: `${servers.mysql.relayedUrl}/control?ssl-mode=DISABLED`,
  FRESHET_MYSQL_URL: `${servers.mysql.relayedUrl}/gmall`,
});

/**
 * Sends a random shop to a group while `count` of these `faults` strike. Gives those that `struck`, and the `wrong` answers
 * at the end. Throws if any other promise is broken. The logs of the faults and the processes go to `folder`.
 * Unless the run `isRelentless`, the shop's input waits while the group lags.
 */
export async function runGroup({ seed, sink, flavor, faults, count, sabotage, ...given }) {
  const random = randomFrom(seed);
  const plan = planOf(random, faults, count);
  const msPerFault = Math.min(...faults.map(({ leastMs = USUAL_MS_PER_FAULT }) => leastMs));
  const shop = randomShop(random, dialects[seed % dialects.length], Math.max(SCALE_MIN, count));

  await using servers = await startServers(sink, flavor);
  await using clients = new AsyncDisposableStack();
  const kafka = clients.adopt(await kafkaPeer(servers.kafka.url), (peer) => peer.admin.disconnect());
  const producer = clients.adopt(kafka.producerOf(), (own) => own.disconnect());
  await Promise.all([
    ...Object.values(TOPICS).map((topic) => kafka.create(topic, PARTITIONS)),
    producer.connect(),
    createDatabases(servers.mysql.url),
  ]);
  const settings = { ...settingsOf(servers, sink), FAULTS_BREAK: sabotage };
  await using run = new Run({ servers, producer, settings, shop, ...given, msPerFault, faultsLeft: count });
  run.traffic = new Traffic(run, shop, random);

  async function work() {
    run.note("the servers are up");
    await Promise.all(times(PROCESSES, () => run.join()));
    await unlessStuck("the first input", run.traffic.settle());
    const [struck] = await Promise.all([inject(run, plan, randomFrom(seed)), run.traffic.send()]);
    run.note("all is sent");
    const wrong = await unlessStuck(
      "the comparison",
      wrongAnswers(await run.startAlone(), run.members, shop, seed),
    );
    run.note("all is compared");
    return { struck, wrong: [...wrong, ...run.traffic.wrong] };
  }
  return await Promise.race([work(), once(run.signal, "abort").then(() => run.signal.throwIfAborted())]);
}
