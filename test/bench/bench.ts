import assert from "node:assert/strict";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { RUNTIMES, runFreshet, startProcess } from "../support/process.ts";
import { readInput, writeInput } from "./input.ts";
import { timed } from "./measure.ts";

/** Fewer would leave a shop with nothing to ask about. */
const RECORDS_MIN = 5000;

/** What the suites of one run share: the command's options, a folder, and the plain load that ratios refer to. */
export class Bench {
  /** By runtime. */
  plainLoads = new Map();

  constructor(options) {
    Object.assign(this, options);
    mkdirSync(this.folder, { recursive: true });
  }

  scaled(count) {
    return Math.ceil(count * this.scale);
  }

  /** A shape at this run's scale and seed. A smaller shop has fewer users too, and so the same mix of records. */
  sized(shape, share = 1) {
    const factor = Math.max(this.scale * share, RECORDS_MIN / shape.records);
    const counts = ["records", "users", "devices", "skus"].map((key) => [
      key,
      Math.ceil(shape[key] * factor),
    ]);
    return { ...shape, ...Object.fromEntries(counts), seed: shape.seed + this.seed - 1 };
  }

  async input(shape, share = 1) {
    const sized = this.sized(shape, share);
    return readInput(await this.kept("input", sized, (folder) => writeInput(sized, folder)));
  }

  pathOf(kind, shape) {
    return join(
      this.folder,
      `${kind}-${shape.records}-${Bun.hash.crc32(JSON.stringify(shape)).toString(16)}`,
    );
  }

  /** A folder that is filled once, and found again by later runs. One that was left half done is begun again. */
  async kept(kind, shape, fill) {
    const path = this.pathOf(kind, shape);
    if (existsSync(path)) return path;
    const partial = `${path}.partial`;
    rmSync(partial, { recursive: true, force: true });
    mkdirSync(partial);
    await fill(partial);
    renameSync(partial, path);
    return path;
  }

  /** A folder that `using` removes, on the input's disk. */
  scratch() {
    const path = mkdtempSync(join(this.folder, "scratch-"));
    return { path, [Symbol.dispose]: () => rmSync(path, { recursive: true, force: true }) };
  }

  start(settings, runtime = RUNTIMES[this.runtime]) {
    return startProcess(settings, { runtime });
  }

  /** Runs a command of Freshet's to its end, and gives the time that it took. */
  command(settings, ...args) {
    return timed(async () => {
      const { code, stdout, stderr } = await runFreshet(args, settings, RUNTIMES[this.runtime]).exited;
      assert.equal(code, 0, stdout + stderr);
    });
  }
}
