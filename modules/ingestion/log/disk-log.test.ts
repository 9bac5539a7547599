import { describe, expect, test } from "bun:test";
import { readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../../../test/support/warehouse.ts";
import { DiskLog } from "./disk-log.ts";
import { ALL, appendEach, entry, logContract, numbered } from "./log.contract.ts";
import { LogGap } from "./log.ts";

const DAY_MS = 86_400_000;
const SEGMENT_PER_ENTRY = { segmentBytesMax: 1 };

async function open(path, options = {}) {
  const log = await DiskLog.open(path, { retentionMs: Infinity, ...options });
  return Object.assign(log, { [Symbol.asyncDispose]: () => log.close() });
}

async function fill(path, entries, options) {
  await using log = await open(path, options);
  return await appendEach(log, entries);
}

const filesIn = (path, pattern = /\.log$/) =>
  readdirSync(path)
    .filter((name) => pattern.test(name))
    .sort()
    .map((name) => join(path, name));

function flipMiddleByte(file) {
  const bytes = readFileSync(file);
  bytes[bytes.length >> 1] ^= 0xff;
  writeFileSync(file, bytes);
}

describe("in one segment", () => logContract(open));
describe("in many segments, with eager retention", () =>
  logContract((path) =>
    open(path, { ...SEGMENT_PER_ENTRY, retentionMs: 1, now: () => Date.now() + DAY_MS }),
  ));

describe("files", () => {
  test("records are compressed", async () => {
    using folder = scratchFolder();
    const views = entry(...Array.from({ length: 2000 }, (_, n) => ({ page: "home", channel: "web", n })));
    await fill(folder.path, [views]);
    expect(statSync(filesIn(folder.path)[0]).size).toBeLessThan(views.records.join().length / 5);
  });

  test("a full segment is followed by a new one, and reads cross them", async () => {
    using folder = scratchFolder();
    const positions = await fill(folder.path, numbered(20), { segmentBytesMax: 500 });
    expect(filesIn(folder.path).length).toBeWithin(3, 10);
    await using log = await open(folder.path);
    expect((await log.read(positions[1], ALL)).entries).toEqual(numbered(20).slice(2));
  });

  test.each([1, 19, 20, 40])("a last write torn after %d bytes is cut off", async (bytes) => {
    using folder = scratchFolder();
    await fill(folder.path, numbered(2));
    const [file] = filesIn(folder.path);
    const whole = statSync(file).size;
    await fill(folder.path, [entry("torn")]);
    truncateSync(file, whole + bytes);
    await fill(folder.path, [entry("next")]);
    await using log = await open(folder.path);
    expect((await log.read({}, ALL)).entries).toEqual([...numbered(2), entry("next")]);
  });

  test("damage in an old segment is an error, and the segments around it can be read", async () => {
    using folder = scratchFolder();
    const [first, second] = await fill(folder.path, numbered(3), SEGMENT_PER_ENTRY);
    const [, damaged] = filesIn(folder.path);
    flipMiddleByte(damaged);
    await using log = await open(folder.path);
    await expect(log.read({}, ALL)).rejects.toThrow(`${damaged} is damaged`);
    expect((await log.read({}, { ...ALL, until: first })).entries).toEqual([entry({ n: 0 })]);
    expect((await log.read(second, ALL)).entries).toEqual([entry({ n: 2 })]);
  });

  test("damage in the middle of the last segment never silently drops acknowledged records", async () => {
    using folder = scratchFolder();
    await fill(folder.path, numbered(5));
    const [file] = filesIn(folder.path);
    flipMiddleByte(file);
    const readAll = async () => {
      await using log = await open(folder.path);
      return await log.read({}, ALL);
    };
    await expect(readAll()).rejects.toThrow("damaged");
  });
});

describe("retention", () => {
  async function aged(path, ageMs, options) {
    let aheadMs = 0;
    const log = await open(path, { retentionMs: DAY_MS, now: () => Date.now() + aheadMs, ...options });
    const positions = await appendEach(log, numbered(4));
    await log.read({}, ALL);
    aheadMs = ageMs;
    return Object.assign(log, { positions });
  }

  test("removes what is both old and released, and a read of it is a LogGap", async () => {
    using folder = scratchFolder();
    await using log = await aged(folder.path, 2 * DAY_MS, SEGMENT_PER_ENTRY);
    await log.release(log.positions[1]);
    await expect(log.read(log.positions[0], ALL)).rejects.toBeInstanceOf(LogGap);
    expect((await log.read(log.positions[1], ALL)).entries).toEqual(numbered(4).slice(2));
  });

  test.each([
    ["released records that are young", DAY_MS / 2, 3, SEGMENT_PER_ENTRY],
    ["old records that are not released", 900 * DAY_MS, -1, SEGMENT_PER_ENTRY],
    ["an old segment with one record that is not released", 900 * DAY_MS, 2, {}],
    ["everything, if it is for ever", 900 * DAY_MS, 3, { ...SEGMENT_PER_ENTRY, retentionMs: Infinity }],
  ])("keeps %s", async (_, ageMs, released, options) => {
    using folder = scratchFolder();
    await using log = await aged(folder.path, ageMs, options);
    await log.release(log.positions[released] ?? {});
    expect((await log.read({}, ALL)).entries).toEqual(numbered(4));
  });

  test("waits for every open follower, and a later one says where it began", async () => {
    using folder = scratchFolder();
    await using log = await aged(folder.path, 2 * DAY_MS, SEGMENT_PER_ENTRY);
    const [first, second, third] = log.positions;
    const readLeft = async () => {
      await log.release(third);
      const follower = await log.follow("app");
      return await follower.read({}, ALL).finally(() => follower.close());
    };
    const slow = await log.follow("app");
    expect(await readLeft()).toEqual({ entries: numbered(4), to: log.knownEnd });
    await slow.release(first);
    expect(await readLeft()).toMatchObject({ entries: numbered(4).slice(1), began: first });
    await slow.release(second);
    await slow.close();
    expect(await readLeft()).toMatchObject({ entries: numbered(4).slice(3), began: third });
  });

  test("empties a quiet log, which still knows its end", async () => {
    using folder = scratchFolder();
    const quiet = await aged(folder.path, 2 * DAY_MS);
    const end = await quiet.end();
    await quiet.release(end);
    await quiet.close();
    await using log = await open(folder.path);
    expect(await log.end()).toEqual(end);
    await expect(log.read({}, ALL)).rejects.toBeInstanceOf(LogGap);
  });
});

describe("a follower", () => {
  const change = (n) => ({ ...entry({ n }), source: "cdc" });

  test("reads its own source, from before and after it opened, and takes nothing from the log", async () => {
    using folder = scratchFolder();
    await using log = await open(folder.path);
    await appendEach(log, [change(1), entry(2)]);
    const follower = await log.follow("cdc");
    await appendEach(log, [entry(3), change(4), entry(5)]);
    expect(await follower.read({}, ALL)).toEqual({
      entries: [change(1), change(4)],
      to: await follower.end(),
    });
    await follower.close();
    expect((await log.read({}, ALL)).entries).toHaveLength(5);
  });

  test("reads what came while only another source was followed", async () => {
    using folder = scratchFolder();
    await using log = await open(folder.path);
    await log.follow("app");
    await appendEach(log, [change(1), entry(2)]);
    expect((await (await log.follow("cdc")).read({}, ALL)).entries).toEqual([change(1)]);
  });

  test("that keeps up never reads the disk, and one that falls far behind does", async () => {
    using folder = scratchFolder();
    await using log = await open(folder.path);
    const follower = await log.follow("cdc");
    await appendEach(log, [change("x".repeat(5e6))]);
    flipMiddleByte(filesIn(folder.path)[0]);
    expect((await follower.read({}, ALL)).entries).toHaveLength(1);
    await appendEach(log, [change("y".repeat(5e6))]);
    await expect(follower.read({}, ALL)).rejects.toThrow("damaged");
  });
});
