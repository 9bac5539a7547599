// Runs a group's real engines over servers in memory, through random faults, and compares its tables with the truth.
import { Zone } from "../../modules/calendar/mod.ts";
import { startGroupEngine } from "../../modules/group/group-engine.ts";
import { deal } from "../../modules/ingestion/log/kafka/claims.ts";
import { Links } from "../../modules/links/mod.ts";
import { randomFrom } from "../exactness/random.ts";
import { market, randomMarket } from "./market.ts";
import { Broker, Stores, Tables } from "./servers.ts";
import { World } from "./world.ts";

const STEPS_MAX = 20_000;
const zone = new Zone("UTC");

class Group {
  processes = [];
  failure = null;
  #choices = new Map();

  constructor(readonly random) {
    this.world = new World(random);
    this.count = random.between(1, 4);
    this.broker = new Broker(this.world, this.count, random.between(1, 5));
    this.stores = new Stores(this.world);
    this.tables = new Tables(this.world);
    this.backup = new Map();
  }

  inState(state) {
    return this.processes.filter((process) => process.state === state);
  }

  start() {
    const { world, broker, count } = this;
    const process = { state: "running", hand: [], heard: Promise.withResolvers(), onChange() {} };
    const seat = {
      shards: [],
      confirmed: () => process.heard.promise,
      onChange(listener) {
        process.onChange = listener;
        return () => {};
      },
    };
    const sink = {
      lastBatches: async () => [],
      writerFor: async (shard) => this.tables.writerOf(process, shard),
    };
    const agreeOn = (name, proposal) => world.call(process, () => this.#choices.getOrInsert(name, proposal));
    const parts = {
      count,
      seat,
      sink,
      agreeOn,
      log: broker.logOf(process),
      stores: this.stores.storesOf(process),
    };
    const generation = {
      ...{
        model: market,
        zone,
        sink,
        databases: [],
        links: new Links(),
        now: () => world.nowMs,
        lingerMs: 0,
      },
      log: broker.readerOf(process, broker.inputs),
      cacheBytesMax: this.random.pick([0, 2 ** 24]),
    };
    this.processes.push(Object.assign(process, { seat }));
    this.rebalance();
    startGroupEngine(parts, generation)
      .then(({ runner }) => Object.assign(process, { runner }).runner.crew.run())
      .then(
        () => this.end(process),
        (error) => {
          this.failure ??= error;
        },
      );
  }

  end(process) {
    this.world.kill(process);
    this.rebalance();
  }

  /** A paused process has missed its time-out. It hears of that only some time after it wakes. */
  rebalance() {
    const members = this.inState("running");
    const hands = deal(
      this.count,
      members.map(({ hand }) => hand),
    );
    for (const process of this.processes) process.hand = hands[members.indexOf(process)] ?? [];
  }

  tick() {
    const { random, world } = this;
    if (random.chance(0.3)) world.nowMs += 500;
    this.broker.wakeReaders();
    for (const process of this.inState("running")) {
      if (random.chance(0.3)) this.#heartbeat(process);
      if (random.chance(0.3))
        process.hearing ??= process.runner?.hear().then(() => {
          process.hearing = null;
        });
    }
  }

  #heartbeat(process) {
    process.seat.shards = process.hand;
    process.onChange();
    process.heard.resolve();
    process.heard = Promise.withResolvers();
  }
}

const pickOf = (group, state) => group.inState(state).length > 0 && group.random.pick(group.inState(state));

const FAULTS = {
  join: (group) => group.inState("running").length < 3 && group.start(),
  kill: (group, process = pickOf(group, "running")) => process && group.end(process),
  leave: (group, process = pickOf(group, "running")) => process?.runner?.stop(),
  pause(group, process = pickOf(group, "running")) {
    if (process) process.state = "paused";
    group.rebalance();
  },
  wake(group, process = pickOf(group, "paused")) {
    if (process) process.state = "running";
    if (group.random.chance(0.5)) group.rebalance();
  },
  emptyStores: (group) => Object.assign(group.stores, { hashes: new Map(), board: {} }),
  backUpStores: (group) => Object.assign(group, { backup: new Map(group.stores.hashes) }),
  restoreStores: (group) => Object.assign(group.stores, { hashes: new Map(group.backup) }),
};
const WEIGHTED = [...Object.values(FAULTS), FAULTS.join, FAULTS.join, FAULTS.pause, FAULTS.wake, FAULTS.wake];

/** Gives the tables as they are when a process says that all is visible, as they end up, and as they should be. */
export async function simulate(seed) {
  const random = randomFrom(seed);
  const { records, tables } = randomMarket(random);
  const unsent = random.shuffle(
    [...records, ...records.filter(() => random.chance(0.2))],
    random.pick([0, 5, 100]),
  );
  const group = new Group(random);
  const { world, broker } = group;
  let steps = 0;
  const runUntil = async (isOver, meanwhile = () => {}) => {
    while (!isOver()) {
      if (group.failure) throw group.failure;
      if (++steps > STEPS_MAX) throw new Error("The group never settles");
      meanwhile();
      if (!(await world.step()) || random.chance(0.1)) group.tick();
    }
  };
  const send = () => {
    const [{ source, text }, [partition]] = [unsent.shift(), random.pick(broker.inputs)];
    broker.add(partition, { source, records: [text] });
  };
  const look = () => canonical(Object.keys(tables).map((name) => [name, group.tables.rowsOf(name)]));
  const settle = async (meanwhile) => {
    await runUntil(
      () => group.inState("running").some(({ runner }) => runner),
      () => group.inState("running").length || group.start(),
    );
    const asked = group.inState("running").find(({ runner }) => runner);
    let seen = null;
    asked.runner.settle(await broker.readerOf(asked, broker.inputs).end()).then(() => {
      seen = look();
    });
    group.rebalance();
    await runUntil(() => seen !== null || asked.state !== "running", meanwhile);
    return seen ?? settle(meanwhile);
  };

  group.start();
  const [sending, failing] = [random.pick([0.05, 0.2]), random.pick([0.01, 0.05])];
  const misbehave = () => random.chance(failing) && random.pick(WEIGHTED)(group);
  await runUntil(
    () => unsent.length === 0,
    () => (random.chance(sending) ? send() : misbehave()),
  );
  const calmAt = steps + random.between(0, 200);
  await runUntil(() => steps >= calmAt, misbehave);
  const settled = await settle();

  // Those that are still paused now finish whatever they were doing.
  for (const process of group.inState("paused")) process.state = "running";
  const endAt = steps + 150;
  await runUntil(() => steps >= endAt);
  return { settled, final: look(), expected: canonical(Object.entries(tables)), steps };
}

const ENGINES_OWN = ["event_id", "group_key"];

function canonical(tables) {
  const textOf = (row) =>
    JSON.stringify(
      row,
      Object.keys(row)
        .filter((name) => !ENGINES_OWN.includes(name))
        .sort(),
    );
  return Object.fromEntries(tables.map(([name, rows]) => [name, rows.map(textOf).sort()]));
}
