import { RUNTIMES, startProcess } from "../support/process.ts";
import { scratchFolder } from "../support/warehouse.ts";
import { measureAnswers } from "./answers.ts";
import { measureBareLoop } from "./bare-loop.ts";
import { measureFreshness } from "./freshness.ts";
import { benchmarkShop } from "./input.ts";
import { metric, peakMemoryBytes, show } from "./measure.ts";
import { measurePeers, totalsOf } from "./peers/compare.ts";
import { measureThroughput, prepareInput } from "./throughput.ts";

export async function measureEmbedded(options) {
  using inputFolder = scratchFolder();
  using dataFolder = scratchFolder();
  const start = () =>
    startProcess({ FRESHET_DATA_DIR: dataFolder.path }, { runtime: RUNTIMES[options.runtime] });
  const shop = benchmarkShop(options);
  const input = prepareInput(shop, options.records, inputFolder.path);

  const bareRate = await measureBareLoop(input, inputFolder.path);

  await using server = await start();
  const rate = await measureThroughput(server, input);
  show("throughput, as a share of the bare loop's", `${Math.round((100 * rate) / bareRate)}%`);
  const totals = await totalsOf(server);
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

  await recovered.stop();
  if (options.peers.length > 0) await measurePeers(options.peers, input, { rate, totals });
}
