import { expect } from "bun:test";
import { appendFileSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { settle } from "../../exactness/delivery.ts";
import { eventually } from "./calls.ts";

/** What a power loss can leave of the bytes that were being written. */
export const TEARS = {
  "cut short": (bytes, random) => bytes.subarray(0, random.between(1, bytes.length - 1)),
  "ending in zeros": (bytes, random) => Buffer.from(bytes).fill(0, random.between(1, bytes.length - 16)),
  "all zeros": (bytes) => Buffer.alloc(bytes.length),
};

function lastLogIn(folder) {
  const names = readdirSync(folder).filter((name) => name.endsWith(".log"));
  return join(folder, names.sort().at(-1));
}

/**
 * The process is killed once each part has made one more write, which is then torn. The state and the tables may lose
 * any write. The log and the control answer only once theirs is whole, so their callers count as unanswered.
 */
export const tornWrites = (tear) => async (trial) => {
  const { random, folder, server } = trial;
  const clear = (user) => server.put(`/v1/risk/cleared/${user}`, { reason: "a test" });
  const [log, state] = ["log", "generation-1/state"].map((name) => lastLogIn(join(folder.path, name)));
  const [control, tables] = ["control.sqlite-wal", "generation-1/tables.duckdb.wal"].map((name) =>
    join(folder.path, name),
  );
  await clear("answered");
  const wholeBytes = new Map([control, tables, state].map((file) => [file, statSync(file).size]));
  await clear("unanswered");
  await eventually(async () => {
    await settle(server);
    for (const [file, bytes] of wholeBytes) expect(statSync(file).size).toBeGreaterThan(bytes);
  });
  await server.stop("SIGKILL");

  // The log's write must be one that never reached the tables, so it is made up: its first frame again.
  const frames = readFileSync(log);
  wholeBytes.set(log, frames.length);
  appendFileSync(log, frames.subarray(0, 20 + frames.readUInt32LE(4)));
  for (const [file, whole] of wholeBytes) {
    const bytes = readFileSync(file);
    writeFileSync(file, Buffer.concat([bytes.subarray(0, whole), tear(bytes.subarray(whole), random)]));
  }
  for (const note of ["manifest.json", "roster.json"])
    writeFileSync(join(folder.path, `${note}.new`), tear(readFileSync(join(folder.path, note)), random));

  await trial.start();
  expect(await trial.server.get("/v1/risk/audit?user_id=answered")).not.toBeEmpty();
};
