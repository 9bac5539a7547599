// Times a rebuild, a backup and a restore through the command: bun test/bench/rebuild.ts --records 3000000
import assert from "node:assert/strict";
import { join } from "node:path";
import { program } from "commander";
import { RUNTIMES, runFreshet, startProcess } from "../support/process.ts";
import { scratchFolder } from "../support/warehouse.ts";
import { benchmarkShop } from "./input.ts";
import { metric, show, timed } from "./measure.ts";
import { measureThroughput, prepareInput, showLoad } from "./throughput.ts";

const { records, seed, ...options } = program
  .option("--records <n>", "records in the warehouse", Number, 3_000_000)
  .option("--seed <n>", "seed of the shop", Number, 1)
  .option("--runtime <name>", "bun or deno", "bun")
  .parse()
  .opts();
const runtime = RUNTIMES[options.runtime];

using folder = scratchFolder();
const [data, backup, restored] = ["data", "backup", "restored"].map((name) => join(folder.path, name));
const shop = benchmarkShop({ records, seed, days: 3, devices: 200_000, displays: 1, hotSku: 0, mess: 0.01 });
const input = prepareInput(shop, records, folder.path);

const command = (dataDir, ...args) =>
  timed(async () => {
    const { code, stderr } = await runFreshet(args, { FRESHET_DATA_DIR: dataDir }, runtime).exited;
    assert.equal(code, 0, stderr);
  });
const seconds = (elapsedMs) => `${(elapsedMs / 1000).toFixed(1)} s`;
const overview = (api) => api.bi("overview?from=2026-03-01&to=2026-03-10");

await using server = await startProcess({ FRESHET_DATA_DIR: data }, { runtime });
await measureThroughput(server, input);
const cpuBefore = await metric(server, "process_cpu_seconds_total");
await showLoad("rebuild, while serving", server, input, {
  elapsedMs: await command(data, "rebuild"),
  cpuBefore,
});

const backupMs = await command(data, "backup", backup);
const { bytes } = await server.get("/v1/backup");
show("backup, while serving", `${seconds(backupMs)} for ${Math.round(bytes / 1e6)} MB`);
show("restore", seconds(await command(restored, "restore", backup)));
await using copy = await startProcess({ FRESHET_DATA_DIR: restored }, { runtime });
assert.deepEqual(await overview(copy), await overview(server));
