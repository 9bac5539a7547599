import { expect, test } from "bun:test";
import { differences } from "../exactness/comparison.ts";
import { settle } from "../exactness/delivery.ts";
import { DIALECTS } from "../exactness/dialects.ts";
import { randomFrom, seeds, times } from "../exactness/random.ts";
import { runFreshet, startProcess } from "../support/process.ts";
import { scratchFolder } from "../support/warehouse.ts";
import { faultyReceipts, randomLoad } from "./load.ts";
import { Senders } from "./senders.ts";

const LONGER_THAN_A_CHECKPOINT_MS = 3300;

// With little or no cache, the state is saved after almost every batch and read back from disk.
const LIVES = [
  ...times(2, () => ({ isLong: true })),
  ...times(3, () => ({})),
  ...times(3, () => ({ cacheMb: "0" })),
  { cacheMb: "1" },
];

// The load is reordered freely.
const dialects = DIALECTS.filter((dialect) => !dialect.keepsSecondsWhole);

// A seed fixes the load and the plan of kills. Which instruction a kill meets is still up to the machine.
for (const seed of seeds(1)) {
  const dialect = dialects[seed % dialects.length];

  test(`killing the process again and again loses and doubles nothing of ${dialect.name} (SEED=${seed})`, async () => {
    const random = randomFrom(seed);
    const { shop, rounds, lastBatch } = randomLoad(random, dialect, LIVES.length);
    const senders = new Senders();
    using folder = scratchFolder();
    await using servers = new AsyncDisposableStack();

    async function restart(settings) {
      const server = await startProcess({ FRESHET_DATA_DIR: folder.path, ...settings });
      servers.use(server);
      await settle(server);
      expect(await faultyReceipts(server, senders.acknowledged)).toEqual([]);
      return server;
    }

    for (const [at, { isLong, cacheMb }] of random.shuffle(LIVES).entries()) {
      const settings = { FRESHET_DATA_DIR: folder.path, FRESHET_STATE_CACHE_MB: cacheMb };
      const startedAt = performance.now();
      const server = await restart(settings);
      const recoveryMs = performance.now() - startedAt;

      const round = rounds[at];
      if (isLong) {
        senders.waiting.push(...round.splice(0, round.length / 3));
        await senders.sendTo(server);
        await Bun.sleep(LONGER_THAN_A_CHECKPOINT_MS);
      }
      senders.waiting.push(...round);
      const batchesLeft = random.between(1, random.pick([3, Math.floor(round.length / 2)]));
      await killUnderLoad(server, senders, batchesLeft, random.between(0, 40));
      // The first half of a start only loads code.
      if (at % 2) await killWhileRecovering(settings, (recoveryMs * random.between(50, 100)) / 100);
    }

    const repairing = await restart({ FRESHET_STATE_CACHE_MB: "0" });
    await senders.sendTo(repairing);
    await settle(repairing);
    senders.waiting.push(lastBatch);
    await senders.sendTo(repairing);
    await killWhileRepairing(repairing);

    const server = await restart({});
    expect(senders.waiting).toEqual([]);
    expect(await differences(server, shop, random)).toEqual([]);
  });
}

/** Kills the server a moment after all but `batchesLeft` of the waiting batches are acknowledged. */
async function killUnderLoad(server, senders, batchesLeft, delayMs) {
  const target = senders.acknowledged.length + senders.waiting.length - batchesLeft;
  const { promise: isTime, resolve } = Promise.withResolvers();
  const sending = senders.sendTo(server, () => senders.acknowledged.length >= target && resolve());
  await Promise.race([isTime, sending]);
  await Bun.sleep(delayMs);
  expectKilled(await server.stop("SIGKILL"));
  await sending;
}

/** Lets some repairs finish, by when the state has been saved and a replay would not mark the rest again. */
async function killWhileRepairing(server) {
  for (let most = 0, isTime = false; !isTime; ) {
    const { lag_records, pending_repairs } = await server.get("/v1/status");
    most = Math.max(most, pending_repairs);
    isTime = pending_repairs <= most - 3 || lag_records + pending_repairs === 0;
  }
  expectKilled(await server.stop("SIGKILL"));
}

async function killWhileRecovering(settings, delayMs) {
  const { child, exited } = runFreshet(["serve"], settings);
  await Bun.sleep(delayMs);
  child.kill("SIGKILL");
  expectKilled(await exited);
}

/** A process that ended by itself has an exit code, and the restart would hide its failure. */
function expectKilled({ code, stderr }) {
  expect(code, stderr).toBeNull();
}
