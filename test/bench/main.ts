import { cpus, totalmem } from "node:os";
import { resolve } from "node:path";
import { Argument, InvalidArgumentError, Option, program } from "commander";
import { installed } from "../../infra/stack/cache.ts";
import { scratchFolder } from "../support/warehouse.ts";
import { Bench } from "./bench.ts";
import { dashboards } from "./dashboards.ts";
import { deno, embedded, month, peers, shapes } from "./embedded.ts";
import { features, SIZES, sources } from "./features.ts";
import { group } from "./group.ts";
import { history, historyFolder, resting } from "./history.ts";
import { MONTH, PLAIN, SHAPES } from "./input.ts";
import { megabytes, seconds, timed } from "./measure.ts";
import { PEERS } from "./peers/compare.ts";
import { clickhouse, ELASTICSEARCH_SHARE, elasticsearch } from "./stack.ts";

/** The first two need no quiet machine. They do beforehand what others would do when they need it. */
const SUITES = {
  ...{ "prepare-input": prepareInput, "prepare-history": historyFolder },
  ...{ embedded, peers, shapes, deno, month, resting, history, dashboards },
  ...{ clickhouse, elasticsearch, group, features, sources },
};

async function prepareInput(bench) {
  for (const name of bench.peers) for (const wanted of PEERS[name].packages) await installed(wanted);
  for (const share of [1, ELASTICSEARCH_SHARE]) await bench.input(PLAIN, share);
  for (const shape of [...Object.values({ ...SHAPES, ...SIZES }), MONTH]) await bench.input(shape);
}

function peerNames(list) {
  const names = list === "none" ? [] : list.split(",");
  if (names.every((name) => Object.hasOwn(PEERS, name))) return names;
  throw new InvalidArgumentError(`Choose among ${Object.keys(PEERS).join(", ")}, or none.`);
}

const options = program
  .addArgument(new Argument("[suites...]").choices(Object.keys(SUITES)).default(["embedded", "peers"]))
  .option("--folder <path>", "keep the input and the history there, for later runs", (path) => resolve(path))
  .option("--scale <share>", "multiplies every count of records, users, devices and SKUs", Number, 1)
  .option("--seed <n>", "another number gives other shops", Number, 1)
  .option("--rate <n>", "records a second in a steady load", Number, 20_000)
  .option("--seconds <n>", "how long a steady load lasts, and four times that on the history", Number, 30)
  .option("--peers <names>", "engines to compare with, or none", peerNames, Object.keys(PEERS))
  .addOption(new Option("--runtime <name>").choices(["bun", "deno"]).default("bun"))
  .parse()
  .opts();

using scratch = scratchFolder();
const bench = new Bench({ folder: scratch.path, ...options });
const machine = `${cpus().length} cores of ${cpus()[0].model}, ${process.arch}, ${megabytes(totalmem())}`;
console.log(`${machine}; ${options.runtime}, scale ${options.scale}, seed ${options.seed}`);
for (const name of program.processedArgs[0]) {
  // A run is long, so one suite's failure does not cost the others.
  try {
    console.error(`(${name} took ${seconds(await timed(() => SUITES[name](bench)))})`);
  } catch (error) {
    console.error(`${name} FAILED`, error);
    process.exitCode = 1;
  }
}
