import { expect } from "bun:test";
import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { ROOT, RUNTIMES } from "../../support/process.ts";
import { eventually, MIB, replyTo } from "./calls.ts";
import { Trial } from "./trial.ts";

/** Where each part writes, within the data folder. Each gets a disk of its own, so that it can fill alone. */
const FOLDERS = { control: ".", log: "log", tables: "generation-1", state: "generation-1/state" };
const REFUSED = { status: 503, code: "disk_full", retryAfter: "1" };
const RULE = "/v1/risk/cleared/someone";

/** Small file systems, in a namespace that needs no privileges and ends with its one process. For `using`. */
async function smallDisks(path, runtime) {
  const mounts = Object.values(FOLDERS).map(
    (folder) => `mkdir -p "$0/${folder}" && mount -t tmpfs -o size=64m disk "$0/${folder}"`,
  );
  const holder = spawn("unshare", ["-rm", "sh", "-c", `${mounts.join(" && ")} && echo && read _`, path]);
  const failed = once(holder.stderr, "data").then(([text]) => Promise.reject(new Error(String(text))));
  await Promise.race([once(holder.stdout, "data"), failed]);
  const ballastOf = (part) => join(`/proc/${holder.pid}/root`, path, FOLDERS[part], "ballast");
  return {
    runtime: [
      "nsenter",
      `--target=${holder.pid}`,
      "-U",
      "-m",
      "--preserve-credentials",
      "env",
      "-C",
      ROOT,
      ...runtime,
    ],
    fill: (part) => expect(() => appendFileSync(ballastOf(part), Buffer.alloc(64 * MIB))).toThrow("ENOSPC"),
    free: (part) => rmSync(ballastOf(part)),
    [Symbol.dispose]: () => holder.kill(),
  };
}

/** Sends a round, batch by batch, until one is refused. The rest waits for the next round. */
async function sendUntilRefused(trial) {
  const { server, senders } = trial;
  trial.queueRound();
  await eventually(async () => {
    // Even a repeat makes a batch, which the tables and the state have to store.
    const batch = senders.waiting[0] ?? senders.acknowledged.at(-1);
    const reply = await replyTo(server.url, `/v1/ingest/${batch.source}`, batch.lines.join("\n"));
    if (reply.status === 200) senders.acknowledged.push(...senders.waiting.splice(0, 1));
    expect(reply).toMatchObject(REFUSED);
  });
}

const FAULTS = {
  async log(trial, disks) {
    disks.fill("log");
    await sendUntilRefused(trial);
    expect(await trial.server.bi("overview")).not.toBeEmpty();
    disks.free("log");
  },
  /** A limit on the size of files stops a write halfway, which the reserve does not foresee. */
  async "log, in mid-write"({ server, random, folder }) {
    const log = join(`/proc/${server.pid}/root`, folder.path, "log");
    const bytes = statSync(join(log, readdirSync(log).sort().at(-1))).size;
    const limit = (size) => execFileSync("prlimit", [`--pid=${server.pid}`, `--fsize=${size}:`]);
    const data = { id: 1, noise: randomBytes(2 * MIB).toString("base64") };
    limit(bytes + random.between(MIB, 1.5 * MIB));
    const record = JSON.stringify({ database: "gmall", table: "noise", type: "insert", ts: 1, data });
    expect(await replyTo(server.url, "/v1/ingest/cdc", record)).toMatchObject(REFUSED);
    limit("unlimited");
  },
  async control({ server }, disks) {
    const list = (reason) => replyTo(server.url, RULE, JSON.stringify({ reason }), { method: "PUT" });
    expect((await list("before")).status).toBe(200);
    disks.fill("control");
    expect(await list("during")).toMatchObject(REFUSED);
    expect(await server.get("/v1/risk/audit")).toMatchObject([{ reason: "before" }]);
    disks.free("control");
    expect((await list("after")).status).toBe(200);
    expect(await server.get("/v1/risk/audit")).toMatchObject([{ reason: "after" }, { reason: "before" }]);
  },
  state: (trial, disks) => outlive("state", trial, disks),
  tables: (trial, disks) => outlive("tables", trial, disks),
};

async function outlive(part, trial, disks) {
  disks.fill(part);
  await sendUntilRefused(trial);
  expect(trial.server.output.stderr).toContain("Freshet waits for room");
  disks.free(part);
}

/** What the failed writes left behind must not harm the next start either. */
async function restart(trial) {
  const { stderr } = await trial.server.stop("SIGKILL");
  expect(stderr).toContain("The disk is full");
  await trial.start();
}

/** The same process meets a full disk under each part in turn, and goes on by itself once there is room. */
export async function fullDisk(seed, runtime = RUNTIMES.bun) {
  await using trial = new Trial(seed, 2 * Object.keys(FAULTS).length);
  using disks = await smallDisks(trial.folder.path, runtime);
  trial.runtime = disks.runtime;
  const faults = trial.random.shuffle(Object.values(FAULTS)).map((fault) => async () => {
    await fault(trial, disks);
    await eventually(async () => expect((await fetch(`${trial.server.url}/readyz`)).status).toBe(200));
  });
  await trial.survive([...faults, restart]);
}
