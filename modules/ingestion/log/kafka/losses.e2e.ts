import { afterAll, expect, test } from "bun:test";
import { eventually, kafkaPeer, openKafkaLog } from "../../../../test/e2e/support/kafka.ts";
import { service } from "../../../../test/e2e/support/services.ts";
import { ALL, itemsOf, readToEnd, runsToEnd } from "../log.contract.ts";
import { LogGap } from "../log.ts";

const { url } = await service("kafka");
const peer = await kafkaPeer(url);
afterAll(() => peer.close());

/** A topic that holds 0 to 4, and a way to open its log. */
async function filled() {
  const namespace = peer.namespace();
  const topic = `${namespace}.ods.app`;
  const open = (...acceptedLosses) => openKafkaLog(url, namespace, { acceptedLosses });
  await (await open()).close();
  await peer.send(topic, ["0", "1", "2", "3", "4"]);
  const expire = (offset) => peer.expire(topic, offset);
  return { topic, key: `${topic}/0`, open, expire };
}

function contents(entries) {
  const { records, rejections } = itemsOf(entries);
  return [
    records.map(({ item }) => item).join(),
    ...rejections.map(({ item }) => item.reason.replace(/.*Z: /, "")),
  ];
}

test("a new reader begins at the earliest offset and says so, but a replay needs offset 0", async () => {
  const { key, open, expire } = await filled();
  await expire(2);
  await using log = await open();
  const runs = await runsToEnd(log);
  expect([runs[0].began, contents(runs.flatMap(({ entries }) => entries))]).toEqual([
    { [key]: 2 },
    ["2,3,4"],
  ]);
  await expect(log.read({}, { bytesMax: 1, until: { [key]: 5 } })).rejects.toThrow("offsets 0 to 1 of");
});

test("offsets lost to retention stop the reader until that very loss is accepted", async () => {
  const { topic, key, open, expire } = await filled();
  await expire(3);
  const lost = `retention removed offsets 1 to 2 of partition 0 of ${topic}`;
  {
    await using log = await open(`${topic}:2`, "other:1");
    const error = await log.read({ [key]: 1 }, ALL).catch((error) => error);
    expect(error).toBeInstanceOf(LogGap);
    expect(error.message).toContain(
      `${lost}. To go on without them, start once with FRESHET_KAFKA_ACCEPT_LOSS=${topic}:1`,
    );
  }
  {
    await using log = await open(`${topic}:1`);
    expect(contents(await readToEnd(log, { [key]: 1 }))).toEqual(["3,4", lost]);
    expect(log.notices.join()).toContain(lost);
  }
  await using log = await open(`${topic}:1`);
  expect(contents((await log.read({ [key]: 1 }, { ...ALL, until: { [key]: 5 } })).entries)).toEqual([
    "3,4",
    lost,
  ]);
  await expect(log.read({}, { ...ALL, until: { [key]: 5 } })).rejects.toThrow(`${topic}:2`);
  await expire(4);
  await expect(log.read({ [key]: 3 }, ALL)).rejects.toThrow(`${topic}:2`);
});

test("a loss cannot be accepted by a replay that needs every record", async () => {
  const { topic, key, open, expire } = await filled();
  await expire(3);
  await using log = await open(`${topic}:1`);
  const error = await log.read({}, { ...ALL, until: { [key]: 5 }, whole: true }).catch((error) => error);
  expect(error.message).toEndWith(`retention removed offsets 0 to 2 of partition 0 of ${topic}`);
});

test("retention that overtakes a slow reader stops it, after all that it had fetched", async () => {
  const { topic, key, open, expire } = await filled();
  await using log = await open();
  const follower = await log.follow("app");
  const { to } = (await runsToEnd(follower)).at(-1);
  for (let batch = 0; batch < 6; batch++) await peer.send(topic, ["x".repeat(900_000)]);
  await expire(11);
  const error = await runsToEnd(follower, to).catch((error) => error);
  await follower.close();
  expect([to[key], error.message]).toEqual([5, expect.stringMatching(/removed offsets [6-9] to 10 of/)]);
});

test("a topic that was made again is a loss, even if it has grown past the old offset", async () => {
  const { topic, key, open } = await filled();
  await peer.delete(topic);
  await peer.create(topic);
  await eventually(() => peer.send(topic, ["a", "b", "c", "d"]));
  const lost = `partition 0 of ${topic} was deleted with all that it held from offset 2 on`;
  {
    await using log = await open();
    await expect(log.read({ [key]: 2 }, ALL)).rejects.toThrow(lost);
  }
  let to = {};
  {
    await using log = await open(`${topic}:1`);
    const runs = await runsToEnd(log, { [key]: 2 });
    expect(contents(runs.flatMap(({ entries }) => entries))).toEqual(["a,b,c,d", lost]);
    to = runs.at(-1).to;
  }
  await using log = await open();
  expect(contents((await log.read({ [key]: 2 }, { ...ALL, until: to })).entries)).toEqual(["a,b,c,d", lost]);
  expect(await log.read(to, ALL)).toEqual({ entries: [], to });
});

test("a topic that is deleted under a waiting reader wakes it with the loss", async () => {
  const { topic, open } = await filled();
  await using log = await open();
  const { to } = (await runsToEnd(log)).at(-1);
  const woken = new Promise((resolve) => log.onAppend(resolve));
  await peer.delete(topic);
  await woken;
  await expect(log.read(to, ALL)).rejects.toThrow(
    `${topic} was deleted with all that it held from offset 5 on`,
  );
});

test("a partition that ends before what was read is a loss, and is read again from its start once that is accepted", async () => {
  const { topic, key, open } = await filled();
  {
    await using log = await open();
    await expect(log.read({ [key]: 8 }, ALL)).rejects.toThrow("no longer has offsets 5 to 7");
  }
  await using log = await open(`${topic}:1`);
  const { entries, to } = await log.read({ [key]: 8 }, ALL);
  const [records, trace] = contents([...entries, ...(await readToEnd(log, to))]);
  expect([records, trace]).toEqual(["0,1,2,3,4", expect.stringContaining("no longer has")]);
});
