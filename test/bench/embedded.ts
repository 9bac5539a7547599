import assert from "node:assert/strict";
import { appendFileSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { RUNTIMES } from "../support/process.ts";
import { measureBareLoop } from "./bare-loop.ts";
import { MONTH, PLAIN, SHAPES } from "./input.ts";
import { busyShareOf, checkTotals, measureLoad, rested } from "./load.ts";
import { megabytes, peakMemoryBytes, percent, perSecond, seconds, show, showTable } from "./measure.ts";
import { measurePeers, peerTotalsOf } from "./peers/compare.ts";
import { measureFreshness } from "./steady.ts";

export async function embedded(bench) {
  showTable("Embedded");
  const input = await bench.input(PLAIN);
  using folder = bench.scratch();
  const settings = { FRESHET_DATA_DIR: join(folder.path, "data") };
  await measureBareLoop(input, folder.path);
  await using server = await bench.start(settings);
  await loadPlain(bench, server, bench.runtime);
  await measureLoaded(bench, server, settings, PLAIN);
}

export async function peers(bench) {
  showTable("Beside the peers");
  const input = await bench.input(PLAIN);
  const { rate, totals } = await plainLoad(bench);
  const rates = { "over HTTP": rate, "through import": await measureImport(bench, input) };
  await measurePeers(bench, input, { totals, rates });
}

export async function shapes(bench) {
  showTable("Shapes");
  const plain = await plainLoad(bench);
  for (const [name, shape] of Object.entries(SHAPES)) {
    const input = await bench.input(shape);
    using folder = bench.scratch();
    await using server = await bench.start({ FRESHET_DATA_DIR: folder.path });
    show(`${name}, of the plain rate`, percent((await measureLoad(name, server, input)) / plain.rate));
  }
}

export async function deno(bench) {
  showTable("Deno");
  const [onBun, onDeno] = [await plainLoad(bench, "bun"), await plainLoad(bench, "deno")];
  show("Deno, of Bun's rate", percent(onDeno.rate / onBun.rate));
}

/** Its warehouse is kept, for the history to grow from. */
export async function month(bench) {
  showTable("A month");
  const [plain, input] = [await plainLoad(bench), await bench.input(MONTH)];
  rmSync(bench.pathOf("month", bench.sized(MONTH)), { recursive: true, force: true });
  await bench.kept("month", bench.sized(MONTH), async (folder) => {
    const settings = { FRESHET_DATA_DIR: folder };
    await using server = await bench.start(settings);
    show("Of the plain rate", percent((await measureLoad("A month over HTTP", server, input)) / plain.rate));
    await measureLoaded(bench, server, settings, MONTH);
  });
}

/** The one that this run has measured, or else a new one. */
async function plainLoad(bench, runtime = bench.runtime) {
  if (bench.plainLoads.has(runtime)) return bench.plainLoads.get(runtime);
  using folder = bench.scratch();
  await using server = await bench.start({ FRESHET_DATA_DIR: folder.path }, RUNTIMES[runtime]);
  return await loadPlain(bench, server, runtime);
}

async function loadPlain(bench, server, runtime) {
  const rate = await measureLoad(`Plain over HTTP, on ${runtime}`, server, await bench.input(PLAIN));
  const load = { rate, totals: await peerTotalsOf(server) };
  bench.plainLoads.set(runtime, load);
  return load;
}

/** From the start of the command to its end, with one file for each source and no server. */
async function measureImport(bench, { files, records, totals }) {
  using folder = bench.scratch();
  const pathOf = (source) => join(folder.path, `${source}.ndjson`);
  for (const { source, path } of files) appendFileSync(pathOf(source), readFileSync(path), { flush: true });
  const settings = { FRESHET_DATA_DIR: join(folder.path, "data") };
  const elapsedMs = await bench.command(settings, "import", pathOf("cdc"), pathOf("applog"));
  await using server = await bench.start(settings);
  await checkTotals(server, totals);
  show("Plain through import", perSecond(records, elapsedMs));
  return (1000 * records) / elapsedMs;
}

/** A steady load that ends in a crash, then a clean stop and start, then rest. */
async function measureLoaded(bench, server, settings, shape) {
  const totals = await measureFreshness(server, bench.sized(shape), bench);
  show("Peak memory, after queries too", megabytes(await peakMemoryBytes(server)));

  const restart = async (stopped, signal) => {
    await stopped.stop(signal);
    const beganMs = performance.now();
    const started = await bench.start(settings);
    while (!(await started.request("/readyz")).ok) await Bun.sleep(10);
    show(`Ready after ${signal}`, seconds(performance.now() - beganMs));
    return started;
  };
  await using recovered = await restart(server, "SIGKILL");
  await checkTotals(recovered, ...totals);
  await using resting = await restart(recovered, "SIGTERM");

  show("At rest after", await rested(resting));
  show("Peak memory until then", megabytes(await peakMemoryBytes(resting)));
  show("Idle, of one core", `${(100 * (await busyShareOf(resting, bench.seconds / 2))).toFixed(2)}%`);
  assert.equal((await resting.stop()).code, 0);
}
