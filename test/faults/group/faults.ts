// A fault `strikes`, and says whether it really did. It `holds` what no other may touch meanwhile, and some take a `victim`
// among the processes. Its `weight` is its share of the draws beyond the one that each kind has.
import { Redis } from "ioredis";
import { settle } from "../../exactness/delivery.ts";
import { STRAINS } from "../guards/strains.ts";
import { FILLERS } from "./fillers.ts";
import { within } from "./patience.ts";
import { STEPS } from "./steps.ts";

/** Longer than the group waits for a silent process. */
const PAUSE_MS = 12_000;
const ZOMBIE_MS = 15_000;
const WRITE_PATIENCE_MS = 10_000;

const killed = (step) => ({
  name: `SIGKILL ${step ?? "at any moment"}`,
  weight: 6,
  hasVictim: true,
  async strikes(_, victim) {
    if (!(await victim.strike("SIGKILL", step))) return false;
    await victim.start();
    return true;
  },
});

const paused = (step) => ({
  name: `SIGSTOP ${step ?? "at any moment"}`,
  weight: 1,
  hasVictim: true,
  holds: ["pause"],
  async strikes(run, victim) {
    const resume = await victim.strike("SIGSTOP", step);
    if (!resume) return false;
    await Bun.sleep(PAUSE_MS);
    // This ends only once the others have taken its shards, and written what it was about to.
    await run.traffic.settle();
    resume();
    return true;
  },
});

const cutOff = {
  name: "cut off from the group, and working on",
  weight: 2,
  leastMs: PAUSE_MS,
  hasVictim: true,
  holds: ["pause"],
  strikes: (_, victim) => victim.order({ cutOffMs: PAUSE_MS + ZOMBIE_MS }),
};

/** One that lives on may be dealt its shards again, and then what it did unfenced is whole. */
const cutOffAndKilled = {
  ...cutOff,
  name: "cut off from the group, and then killed",
  weight: 1,
  strikes: async (run, victim) => (await cutOff.strikes(run, victim)) && killed().strikes(run, victim),
};

const leaves = {
  name: "SIGTERM, and a start in the same folder",
  weight: 5,
  hasVictim: true,
  async strikes(_, victim) {
    await victim.leave();
    await victim.start();
    return true;
  },
};

const relieved = {
  name: "a new process joins, and another leaves",
  weight: 5,
  hasVictim: true,
  async strikes(run, victim) {
    await run.join();
    await run.traffic.settle();
    await victim.leave();
    run.members.splice(run.members.indexOf(victim), 1);
    return true;
  },
};

const replaced = {
  name: "SIGKILL, and the data folder is lost",
  weight: 1,
  hasVictim: true,
  async strikes(run, victim) {
    await victim.strike("SIGKILL");
    run.members.splice(run.members.indexOf(victim), 1);
    await run.join();
    return true;
  },
};

const ofServer = (server, name, weight, strikes) => ({
  name: `${server} ${name}`,
  weight,
  holds: [server],
  strikes: (run) => run.outages.during(() => strikes(run.servers[server], run)),
});

const restarted = (server, weight) =>
  ofServer(server, "killed and restarted", weight, async ({ kill, start }) => {
    await kill();
    await Bun.sleep(1000);
    await start();
    return true;
  });

/** Has a relay or a gate do its harm to the next write that is `fit`, if one comes. */
async function nextWrite(device, harm, isFit = () => true) {
  const { promise, resolve } = Promise.withResolvers();
  const disarm = (hasStruck) => {
    device[harm] = () => false;
    resolve(hasStruck);
    return hasStruck;
  };
  device[harm] = (reply) => isFit(reply) && disarm(true);
  const hasStruck = await within(WRITE_PATIENCE_MS, promise, () => disarm(false));
  // The write is then tried again, in peace or not.
  await Bun.sleep(500);
  return hasStruck;
}

const replyLost = (server) =>
  ofServer(server, "loses the reply to a write", 4, ({ relay, isSuccess }) =>
    nextWrite(relay, "losesReply", isSuccess),
  );

const bulkSplit = ofServer("elasticsearch", "refuses half of a bulk request", 6, ({ gate }) =>
  nextWrite(gate, "splitsBulk"),
);

const emptied = ofServer("redis", "emptied", 2, async ({ url }) => {
  const redis = new Redis(url);
  const [[, keys]] = await redis.multi().dbsize().flushall().exec();
  redis.disconnect();
  return keys > 0;
});

async function saysFull(run) {
  for (const untilMs = Date.now() + WRITE_PATIENCE_MS; Date.now() < untilMs; await Bun.sleep(500))
    if ((await run.statuses()).some(({ status }) => status.servers?.some(({ state }) => state === "full")))
      return true;
  return false;
}

/** Has a server refuse writes, as it does when it is full. It has struck once a process says so. */
const filled = (server, setFull) =>
  ofServer(server, "is full for a while", 1, async ({ url }, run) => {
    await setFull(url, true);
    const isNoticed = await saysFull(run);
    await setFull(url, false);
    return isNoticed;
  });

/** A strain expects answers, so no server fails meanwhile. Other processes do. */
const strained = (servers) => (name) => ({
  name: `callers: ${name}`,
  weight: 0,
  hasVictim: true,
  holds: servers,
  async strikes(run, victim, random) {
    const work = settle(victim.api).then(() => STRAINS[name](victim.url, random));
    run.shop.records.push(...((await run.traffic.hushedFor(work)) ?? []));
    return true;
  },
});

export function faultsFor(sink) {
  const moments = [...Object.values(STEPS), undefined];
  const restarts = { kafka: 0.5, redis: 2, [sink]: sink === "clickhouse" ? 2 : 0.2, mysql: 1 };
  return [
    ...moments.map(killed),
    ...moments.map(paused),
    ...[cutOff, cutOffAndKilled, leaves, relieved, replaced, emptied],
    ...Object.entries(restarts).flatMap(([server, weight]) => [restarted(server, weight), replyLost(server)]),
    ...(sink === "elasticsearch" ? [bulkSplit] : []),
    ...["redis", sink].filter((server) => FILLERS[server]).map((server) => filled(server, FILLERS[server])),
    ...Object.keys(STRAINS).map(strained(Object.keys(restarts))),
  ];
}
