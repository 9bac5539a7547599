import { cpus } from "node:os";
import { program } from "commander";
import { RUNTIMES, startProcess } from "../support/process.ts";
import { scratchFolder } from "../support/warehouse.ts";
import { measureAnswers } from "./answers.ts";
import { measureBareLoop } from "./bare-loop.ts";
import { measureFreshness } from "./freshness.ts";
import { benchmarkShop } from "./input.ts";
import { metric, peakMemoryBytes, show } from "./measure.ts";
import { measureThroughput, prepareInput } from "./throughput.ts";

const options = program
  .option("--records <n>", "records in the bulk load", Number, 3_000_000)
  .option("--days <n>", "days that they span", Number, 3)
  .option("--devices <n>", "devices in use", Number, 200_000)
  .option("--displays <n>", "displays on a page", Number, 1)
  .option("--hot-sku <share>", "share of order lines on one SKU", Number, 0)
  .option("--mess <share>", "share of records sent twice, and share sent up to an hour late", Number, 0.01)
  .option("--seed <n>", "seed of the shop", Number, 1)
  .option("--rate <n>", "records a second while freshness is measured", Number, 20_000)
  .option("--seconds <n>", "how long freshness is measured", Number, 60)
  .option("--runtime <name>", "bun or deno", "bun")
  .parse()
  .opts();

show("machine", `${cpus().length} cores, ${cpus()[0].model}, ${process.arch}, ${options.runtime}`);
using inputFolder = scratchFolder();
using dataFolder = scratchFolder();
const start = () =>
  startProcess({ FRESHET_DATA_DIR: dataFolder.path }, { runtime: RUNTIMES[options.runtime] });
const shop = benchmarkShop(options);
const input = prepareInput(shop, options.records, inputFolder.path);

const bareRate = await measureBareLoop(input, inputFolder.path);

await using server = await start();
await measureThroughput(server, input, bareRate);
await measureAnswers(server);
await measureFreshness(server, shop, options);
show("peak memory, after all of these", `${Math.round((await peakMemoryBytes(server)) / 1e6)} MB`);

await server.stop("SIGKILL");
const killedAt = performance.now();
await using recovered = await start();
await recovered.send("cdc", []);
show("ready after SIGKILL", `${((performance.now() - killedAt) / 1000).toFixed(1)} s`);

await Bun.sleep(10_000);
const cpuBefore = await metric(recovered, "process_cpu_seconds_total");
await Bun.sleep(10_000);
show(
  "idle",
  `${(10 * ((await metric(recovered, "process_cpu_seconds_total")) - cpuBefore)).toFixed(1)}% of a core`,
);
