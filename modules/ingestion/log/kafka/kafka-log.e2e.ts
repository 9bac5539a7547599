import { afterAll, describe, expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { eventually, kafkaPeer, openKafkaLog } from "../../../../test/e2e/support/kafka.ts";
import { kafkaTool, service } from "../../../../test/e2e/support/services.ts";
import { RECORD_BYTES_MAX } from "../../limits.ts";
import { ALL, entry, itemsOf, logContract, readToEnd, runsToEnd } from "../log.contract.ts";
import { distance } from "../log.ts";

const { url } = await service("kafka");
const peer = await kafkaPeer(url);
afterAll(() => peer.close());

const open = (namespace, options) => openKafkaLog(url, namespace, options);
const recordsOf = (entries) => entries.flatMap(({ records }) => records);
const texts = (count, prefix = "") => Array.from({ length: count }, (_, n) => `{"n":"${prefix}${n}"}`);
const noise = (bytes) => randomBytes(bytes).toString("base64").slice(0, bytes);

const namespaces = new Map();
logContract((place) => open(namespaces.getOrInsertComputed(place, peer.namespace)));

describe("writing", () => {
  test("each record is a message that any client reads, in the partition that Java gives its key", async () => {
    const namespace = peer.namespace();
    const topic = `${namespace}.ods.app`;
    await peer.create(topic, 5);
    const keys = Array.from({ length: 200 }, (_, n) => `${"设备x".slice(0, n % 4)}${n % 70}`);
    await using log = await open(namespace);
    await log.append({
      ...entry(),
      records: texts(200),
      keys,
      rejections: [{ line: 1, reason: "bad", text: "{" }],
    });
    const lines = keys.map((key) => `${key}\tjava`).join("\n");
    const java = ["--bootstrap-server", url, "--topic", topic, "--reader-property", "parse.key=true"];
    await kafkaTool("org.apache.kafka.tools.ConsoleProducer", java, lines);

    const { ours, javas } = Object.groupBy(await peer.messagesIn(topic), ({ value }) =>
      value === "java" ? "javas" : "ours",
    );
    const places = (messages) => messages.map(({ key, partition }) => `${key} ${partition}`).sort();
    expect(places(ours)).toEqual(places(javas));
    expect(ours.map(({ key, value }) => key + value).sort()).toEqual(
      texts(200)
        .map((text, at) => keys[at] + text)
        .sort(),
    );
  });

  test("missing topics are created to keep everything", async () => {
    const namespace = peer.namespace();
    await using _ = await open(namespace);
    const configNames = ["retention.ms", "retention.bytes", "cleanup.policy", "flush.messages"];
    const { resources } = await peer.admin.describeConfigs({
      resources: [{ type: 2, name: `${namespace}.ods.app`, configNames }],
    });
    const config = Object.fromEntries(
      resources[0].configEntries.map((each) => [each.configName, each.configValue]),
    );
    expect(configNames.map((name) => config[name])).toEqual(["-1", "-1", "delete", "1"]);
  });

  test("a compacted topic is not written to", async () => {
    const namespace = peer.namespace();
    await peer.create(`${namespace}.ods.app`, 1, { "cleanup.policy": "compact" });
    await expect(open(namespace)).rejects.toThrow(`${namespace}.ods.app is compacted`);
  });

  test("the largest record is kept, with its neighbours, even by a topic that takes only 1 MB", async () => {
    const namespace = peer.namespace();
    await peer.create(`${namespace}.ods.app`);
    const large = entry(
      ...Array.from({ length: 30 }, () => noise(100_000)),
      noise(RECORD_BYTES_MAX - 2),
      "last",
    );
    await using log = await open(namespace);
    await Promise.all([log.append(large), log.append({ ...large, source: "cdc" })]);
    for (const source of ["app", "cdc"]) {
      const follower = await log.follow(source);
      const read = recordsOf(await readToEnd(follower).finally(() => follower.close()));
      expect(Bun.deepEquals(read.sort(), large.records.toSorted())).toBe(true);
    }
    expect((await log.end())[`${namespace}._aside/0`]).toBe(1);
    expect(log.notices.join()).toContain("max.message.bytes");
  });

  test("a record that no topic takes is refused, and its neighbours are kept", async () => {
    const namespace = peer.namespace();
    await Promise.all([peer.create(`${namespace}.ods.app`), peer.create(`${namespace}._aside`)]);
    await using log = await open(namespace);
    await expect(log.append(entry(1, noise(2e6), 2))).rejects.toThrow("raise max.message.bytes");
    expect(recordsOf(await readToEnd(log))).toEqual(["1", "2"]);
  });

  test("among another producer's messages, every record is read once and in order, and a replay agrees", async () => {
    const namespace = peer.namespace();
    const topic = `${namespace}.ods.app`;
    await peer.create(topic, 3);
    await using log = await open(namespace);
    const sent = Array.from({ length: 40 }, (_, round) => [texts(30, `a${round}-`), texts(3, `b${round}-`)]);
    const writing = Promise.all([
      Array.fromAsync(sent, ([records]) => log.append({ ...entry(), records, keys: records })),
      Array.fromAsync(sent, ([, records], round) => peer.send(topic, records, round % 3)),
    ]);
    const read = [];
    let at = {};
    await eventually(async () => {
      const { entries, to } = await log.read(at, { bytesMax: 4000 });
      at = to;
      return read.push(...recordsOf(entries)) >= 40 * 33;
    });
    await writing;
    const replayed = recordsOf((await log.read({}, { ...ALL, until: at })).entries);
    expect(read.toSorted()).toEqual(sent.flat(2).sort());
    expect(replayed.toSorted()).toEqual(sent.flat(2).sort());
    const ofPartition = sent.flatMap(([, records], round) => (round % 3 === 0 ? records : []));
    expect(read.filter((text) => ofPartition.includes(text))).toEqual(ofPartition);
  });
});

describe("reading what others write", () => {
  test("every codec of the Java producer, in batches of many blocks", async () => {
    const namespace = peer.namespace();
    const topic = `${namespace}.ods.app`;
    await using log = await open(namespace);
    const codecs = ["gzip", "snappy", "lz4", "zstd"];
    const lines = (codec) => texts(3000, `${codec} 茶${"x".repeat(100)}`);
    for (const codec of codecs) {
      const options = ["--compression-codec", codec, "--batch-size", "300000", "--timeout", "60000"];
      await kafkaTool(
        "org.apache.kafka.tools.ConsoleProducer",
        ["--bootstrap-server", url, "--topic", topic, ...options],
        lines(codec).join("\n"),
      );
    }
    expect(recordsOf(await readToEnd(log))).toEqual(codecs.flatMap(lines));
  });

  test("only committed transactions, and a reader gets past their markers", async () => {
    const namespace = peer.namespace();
    const topic = `${namespace}.ods.app`;
    await using log = await open(namespace);
    const producer = peer.producerOf({
      transactionalId: namespace,
      idempotent: true,
      maxInFlightRequests: 1,
    });
    await producer.connect();
    const begin = async (value) => {
      const transaction = await producer.transaction();
      await transaction.send({ topic, messages: [{ value }] });
      return transaction;
    };
    await (await begin("1")).commit();
    await (await begin("aborted")).abort();
    const pending = await begin("2");
    await peer.send(topic, ["3"]);
    await eventually(async () => distance({}, await log.end()) === 4);
    const runs = await runsToEnd(log);
    expect(recordsOf(runs.flatMap(({ entries }) => entries))).toEqual(["1"]);

    await pending.commit();
    await (await begin("aborted")).abort();
    await producer.disconnect();
    await eventually(async () => distance({}, await log.end()) === 9);
    expect(recordsOf(await readToEnd(log, runs.at(-1).to))).toEqual(["2", "3"]);
    const replay = await log.read({}, { ...ALL, until: await log.end() });
    expect([recordsOf(replay.entries), distance({}, replay.to)]).toEqual([["1", "2", "3"], 9]);
  });

  test("an open transaction holds back no partition but its own", async () => {
    const namespace = peer.namespace();
    await using log = await open(namespace);
    const producer = peer.producerOf({ transactionalId: namespace, maxInFlightRequests: 1 });
    await producer.connect();
    const pending = await producer.transaction();
    await pending.send({ topic: `${namespace}.ods.cdc`, messages: [{ value: "pending" }] });
    let { to } = await log.read({}, ALL);
    await log.append({ ...entry(), source: "cdc", records: ["behind"] });
    await log.append({ ...entry(), source: "app", records: ["elsewhere"] });

    const read = [];
    const heard = (count) =>
      eventually(async () => {
        const run = await log.read(to, ALL);
        to = run.to;
        return read.push(...recordsOf(run.entries)) >= count && read;
      }, 20_000);
    expect(await heard(1)).toEqual(["elsewhere"]);
    await pending.commit();
    await producer.disconnect();
    expect(await heard(3)).toEqual(["elsewhere", "pending", "behind"]);
  });

  test("a pattern finds later topics and partitions, but none of Freshet's own", async () => {
    const namespace = peer.namespace();
    const options = { tables: ["trips"], topics: [["cdc", `${namespace}.*`]] };
    await using log = await open(namespace, options);
    const outlet = await log.openOutlet(["trips"]);
    await outlet.publish([{ table: "trips", rows: [{ key: "1", value: "published" }] }]);
    let { to } = await log.read({}, ALL);
    const read = [];
    const heard = async (count) => {
      while (read.length < count) {
        const more = new Promise((resolve) => log.onAppend(resolve));
        const run = await log.read(to, ALL);
        to = run.to;
        if (read.push(...itemsOf(run.entries).records.map(({ source, item }) => `${source} ${item}`)) < count)
          await more;
      }
    };
    await peer.create(`${namespace}.shop.orders`);
    await peer.send(`${namespace}.shop.orders`, ["1"]);
    await heard(1);
    await peer.admin.createPartitions({ topicPartitions: [{ topic: `${namespace}.ods.app`, count: 2 }] });
    await eventually(() => peer.send(`${namespace}.ods.app`, ["2"], 1));
    await heard(2);
    expect(read).toEqual(["cdc 1", "app 2"]);
    expect(Object.keys(await log.end()).sort()).toEqual(
      ["_aside/0", "ods.app/0", "ods.app/1", "ods.cdc/0", "shop.orders/0"].map(
        (name) => `${namespace}.${name}`,
      ),
    );
  });

  test("a busy partition does not hold back the others", async () => {
    const namespace = peer.namespace();
    const topic = `${namespace}.ods.app`;
    await peer.create(topic, 3);
    for (let batch = 0; batch < 20; batch++) await peer.send(topic, Array(100).fill("x".repeat(8000)));
    await Promise.all([peer.send(topic, ["1"], 1), peer.send(topic, ["2"], 2)]);
    await using log = await open(namespace);
    const runs = await runsToEnd(log, {}, { bytesMax: 100_000 });
    expect(
      recordsOf(runs[0].entries)
        .filter((text) => text.length === 1)
        .sort(),
    ).toEqual(["1", "2"]);
    expect(recordsOf(runs.flatMap(({ entries }) => entries))).toHaveLength(2002);
  });

  test("a topic that is no longer named stays where it was, and can still be replayed", async () => {
    const namespace = peer.namespace();
    const topic = `${namespace}.more`;
    const first = await open(namespace, {
      topics: [
        ["app", `${namespace}.ods.app`],
        ["app", topic],
      ],
    });
    await peer.send(topic, ["1"]);
    const until = await first.end().finally(() => first.close());
    await peer.send(topic, ["2"]);
    await using log = await open(namespace);
    expect(recordsOf((await log.read({}, { ...ALL, until })).entries)).toEqual(["1"]);
    expect(await log.read(until, ALL)).toEqual({ entries: [], to: until });
    expect(await log.end()).not.toHaveProperty([`${topic}/0`]);
  });
});

describe("the consumer group", () => {
  test("Kafka's own tool shows what was released, the lag and the member", async () => {
    const namespace = peer.namespace();
    await using log = await open(namespace);
    const released = await log.append(entry(1, 2));
    await log.append(entry(3, 4, 5));
    await eventually(async () => {
      const [{ members, state }] = (await peer.admin.describeGroups([namespace])).groups;
      return state === "Stable" && members[0].memberAssignment.includes("ods.cdc");
    });
    await log.release(released);
    const follower = await log.follow("app");
    await follower.release(await follower.end()).finally(() => follower.close());
    const shown = await kafkaTool("org.apache.kafka.tools.consumer.group.ConsumerGroupCommand", [
      ...["--bootstrap-server", url, "--describe", "--group", namespace],
    ]);
    expect(shown).toMatch(new RegExp(`${namespace}.ods.app +0 +2 +5 +3 +one-`));
  });

  test("a second process is refused while the first lives, and admitted once it has left", async () => {
    const namespace = peer.namespace();
    await using first = await open(namespace);
    await expect(open(namespace, { instanceId: "two" })).rejects.toThrow(
      /Another Freshet, on .* FRESHET_NAMESPACE/,
    );
    await first.append(entry(1));
    expect(recordsOf(await readToEnd(first))).toEqual(["1"]);
    await first.close();
    await using second = await open(namespace, { instanceId: "two" });
    expect(recordsOf(await readToEnd(second))).toEqual(["1"]);
  });

  test("a process with the same id takes over with no rebalance, and the first stops", async () => {
    const namespace = peer.namespace();
    await using first = await open(namespace);
    await using _ = await open(namespace);
    const { message } = await eventually(() =>
      first.read({}, ALL).then(
        () => false,
        (error) => error,
      ),
    );
    expect(message).toContain("has taken over");
  });
});
