import { expect, test } from "bun:test";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { SqliteControl } from "../../control/mod.ts";
import { RECORD_BYTES_MAX, recordsIn } from "../../ingestion/mod.ts";
import { Tail } from "./tail.ts";

/** A folder of logs, and what a tail of `*.log` in it has delivered, as `text@line`. */
function logs() {
  const root = fs.mkdtempSync(join(tmpdir(), "freshet-test-"));
  const control = new SqliteControl(join(root, "control.sqlite"));
  const at = (name) => join(root, "logs", name);
  fs.mkdirSync(at(""));
  const own = {
    at,
    got: [],
    warnings: [],
    refuse: false,
    tail: null,
    add: (name, text) => fs.appendFileSync(at(name), text),
    async start() {
      const deliver = async (_path, lines) => {
        if (own.refuse) throw new Error("The disk is full");
        await own.whileDelivering?.();
        for (const { text, line, problem } of recordsIn(lines))
          own.got.push(`${problem ? "bad" : text}@${line}`);
      };
      own.tail = await Tail.open({
        pattern: at("*.log"),
        name: "test",
        control,
        deliver,
        warn: (text) => own.warnings.push(text),
      });
      own.tail.start();
    },
    stop: () => own.tail.close(),
    async until(holds) {
      for (const giveUpMs = Date.now() + 60_000; !(await holds()) && Date.now() < giveUpMs; )
        await Bun.sleep(10);
    },
    /** Exactly these have come since the last call. */
    async receives(...expected) {
      await own.until(() => own.got.length >= expected.length);
      expect(own.got.splice(0).sort()).toEqual(expected.sort());
    },
    async [Symbol.asyncDispose]() {
      await own.stop();
      await control.close();
      fs.rmSync(root, { recursive: true });
      expect(own.got).toEqual([]);
    },
  };
  return own;
}

test.concurrent("follows old and new files, waits for a half-written line, and resumes where it stopped", async () => {
  await using log = logs();
  log.add("a.log", "a1\n\na3\na");
  log.add("other.txt", "no\n");
  log.add("a.log.1", "rotated long ago\n");
  fs.utimesSync(log.at("a.log.1"), 1, 1);
  await log.start();
  await log.receives("a1@1", "a3@3");
  await log.until(async () => (await log.tail.status()).bytes_behind === 1);
  expect(await log.tail.status()).toEqual({ files: 1, bytes_behind: 1, errors: {} });
  log.add("b.log", "b1\r\n");
  await log.receives("b1@1");
  await log.stop();
  log.add("a.log", "4\n");
  await log.start();
  await log.receives("a4@4");
});

const ROTATIONS = {
  rename: ({ at }) => fs.renameSync(at("a.log"), at("a.log.1")),
  "rename to a name that matches": ({ at }) => fs.renameSync(at("a.log"), at("old.log")),
  "rename to any name": ({ at }) => fs.renameSync(at("a.log"), at("archive")),
  "copy and truncate": ({ at }) => {
    fs.copyFileSync(at("a.log"), at("a.old"));
    fs.truncateSync(at("a.log"));
  },
  compress: ({ at }) => {
    fs.writeFileSync(at("a.log-20240305.gz"), gzipSync(fs.readFileSync(at("a.log"))));
    fs.truncateSync(at("a.log"));
  },
};

for (const [name, rotate] of Object.entries(ROTATIONS)) {
  test.concurrent.each(["running", "stopped"])(
    `nothing is lost or read twice when %s at: ${name}`,
    async (state) => {
      await using log = logs();
      log.add("a.log", "old1\n");
      await log.start();
      await log.receives("old1@1");
      if (state === "stopped") await log.stop();
      log.add("a.log", "old2\n");
      rotate(log);
      log.add("a.log", "new1\nnew2\nnew3\n");
      if (state === "stopped") await log.start();
      await log.receives("old2@2", "new1@1", "new2@2", "new3@3");
    },
  );
}

test.concurrent("a writer may go on in a file that was moved away", async () => {
  await using log = logs();
  log.add("a.log", "1\n");
  await log.start();
  await log.receives("1@1");
  fs.renameSync(log.at("a.log"), log.at("../moved"));
  await log.until(async () => (await log.tail.status()).files === 0);
  log.add("../moved", "2\n");
  await log.receives("2@2");
});

test.concurrent("a file that came and went while it was stopped is read, and a finished one to its last byte", async () => {
  await using log = logs();
  log.add("a.log", "first\nunended");
  await log.start();
  await log.receives("first@1");
  await log.stop();
  fs.renameSync(log.at("a.log"), log.at("a.log.2"));
  fs.utimesSync(log.at("a.log.2"), 1, 1);
  log.add("a.log.1", "between\n");
  await log.start();
  await log.receives("unended@2", "between@1");
});

test.concurrent("an inode that holds something else is read from its start, even if it begins alike", async () => {
  await using log = logs();
  const banner = "#".repeat(5000);
  log.add("a.log", `${banner}\nold\n`);
  await log.start();
  await log.receives(`${banner}@1`, "old@2");
  await log.stop();
  fs.writeFileSync(log.at("a.log"), `${banner}\nnew\nmore\n`);
  await log.start();
  await log.receives(`${banner}@1`, "new@2", "more@3");
});

test.concurrent("an endless line is reported once and passed over, and zeros before a line are no line", async () => {
  await using log = logs();
  log.add("a.log", `1\n${"x".repeat(3 * RECORD_BYTES_MAX)}`);
  log.add("sparse.log", `${"\0".repeat(2 * RECORD_BYTES_MAX)}after\n`);
  await log.start();
  await log.receives("1@1", "bad@2", "after@1");
  await log.stop();
  log.add("a.log", "xxx\n3\n");
  await log.start();
  await log.receives("3@3");
});

test.concurrent("a file that cannot be read is reported once, holds back no other, and is read when mended", async () => {
  await using log = logs();
  log.add("a.log", gzipSync("a\n").subarray(0, 12));
  log.add("b.log", "b\n");
  await log.start();
  await log.receives("b@1");
  expect((await log.tail.status()).errors).toEqual({ [log.at("a.log")]: expect.stringContaining("gzip") });
  fs.writeFileSync(log.at("a.log"), "a\n");
  await log.receives("a@1");
  expect([(await log.tail.status()).errors, log.warnings.length]).toEqual([{}, 1]);
});

test.concurrent("the position does not pass lines that were not taken", async () => {
  await using log = logs();
  log.add("a.log", "1\n");
  log.refuse = true;
  await log.start();
  await log.until(() => log.warnings.length > 0);
  await log.stop();
  log.refuse = false;
  await log.start();
  await log.receives("1@1");
});

test.concurrent("a file that is rotated while it waits for its turn is still read", async () => {
  await using log = logs();
  log.add("a.log", "a\n");
  fs.utimesSync(log.at("a.log"), 1, 1);
  log.whileDelivering = async () => {
    log.whileDelivering = null;
    log.add("b.log", "b2\n");
    expect((await log.tail.status()).bytes_behind).toBe(8);
    fs.renameSync(log.at("b.log"), log.at("b.log.1"));
    log.add("b.log", "new\n");
  };
  log.add("b.log", "b1\n");
  await log.start();
  await log.receives("a@1", "b1@1", "b2@2", "new@1");
  expect(log.warnings).toEqual([]);
});
