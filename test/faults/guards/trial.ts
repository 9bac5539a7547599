import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { differences } from "../../exactness/comparison.ts";
import { settle } from "../../exactness/delivery.ts";
import { DIALECTS } from "../../exactness/dialects.ts";
import { randomFrom } from "../../exactness/random.ts";
import { RUNTIMES, startProcess } from "../../support/process.ts";
import { scratchFolder } from "../../support/warehouse.ts";
import { faultyReceipts, randomLoad } from "../load.ts";
import { Senders } from "../senders.ts";

const SCALE = 6;
/** Well below what oversize input would take if it were read whole. */
const PEAK_MIB_MAX = 1200;
const dialects = DIALECTS.filter((dialect) => !dialect.keepsSecondsWhole);

/** A random shop, sent in rounds to a real process. For `await using`. */
export class Trial {
  folder = scratchFolder();
  senders = new Senders();
  server = null;

  constructor(seed, roundCount, { settings = {}, runtime = RUNTIMES.bun } = {}) {
    this.random = randomFrom(seed);
    const dialect = dialects[seed % dialects.length];
    const { shop, rounds, lastBatch } = randomLoad(this.random, dialect, roundCount, SCALE);
    Object.assign(this, { shop, settings, runtime, rounds: [...rounds, [lastBatch]] });
  }

  async start() {
    const { folder, settings, runtime } = this;
    this.server = await startProcess({ FRESHET_DATA_DIR: folder.path, ...settings }, { runtime });
    return this.server;
  }

  /** Puts the next round behind whatever is left of earlier ones. */
  queueRound() {
    this.senders.waiting.push(...(this.rounds.shift() ?? []));
  }

  /** The process meets each fault, `(trial)`, between rounds. Then every cube and report is compared with batch SQL. */
  async survive(faults) {
    await this.start();
    for (const fault of faults) {
      await this.#sendRound();
      await fault(this);
      // Nothing has been sent again yet, so what was lost is still missing.
      await settle(this.server);
      expect(await faultyReceipts(this.server, this.senders.acknowledged)).toEqual([]);
    }
    while (this.rounds.length + this.senders.waiting.length > 0) await this.#sendRound();
    await settle(this.server);
    expect(await differences(this.server, this.shop, this.random)).toEqual([]);
  }

  /** The most memory that the process has had so far. */
  get peakMib() {
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${this.server.pid}/status`, "utf8"))[1]) / 1024;
  }

  async [Symbol.asyncDispose]() {
    await this.server?.stop("SIGKILL");
    this.folder[Symbol.dispose]();
  }

  async #sendRound() {
    this.queueRound();
    await this.senders.sendTo(this.server);
    await settle(this.server);
  }
}

/** Each fault may take a round of its own too. */
export async function survive(seed, faults, options) {
  await using trial = new Trial(seed, 2 * faults.length, options);
  await trial.survive(faults);
}

/** Functions of a URL, in any order, as one fault. See strains.ts. */
export const straining =
  (...strains) =>
  async (trial) => {
    const { shop, server, random } = trial;
    for (const strain of random.shuffle(strains))
      shop.records.push(...((await strain(server.url, random)) ?? []));
    expect(trial.peakMib).toBeLessThan(PEAK_MIB_MAX);
    expect(server.output.stderr).not.toContain("A request failed");
  };
