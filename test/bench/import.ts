// The speed and memory of `freshet import`, from the start of the command to its end.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createWriteStream, rmSync } from "node:fs";
import { join } from "node:path";
import { program } from "commander";
import { RUNTIMES, runFreshet, startProcess } from "../support/process.ts";
import { scratchFolder } from "../support/warehouse.ts";
import { benchmarkShop, nextBodies, START_MS, Tally } from "./input.ts";
import { metric, peakMemoryBytes, show, timed } from "./measure.ts";

const numbers = (text) => text.split(",").map(Number).filter(Boolean);
const options = program
  .option("--rows <n>", "rows of the CSV, or 0", Number, 2_000_000)
  .option("--records <n>", "records of JSON Lines, or 0", Number, 3_000_000)
  .option(
    "--memory-mb <list>",
    "sizes of the files whose peak memory is compared, or 0",
    numbers,
    [500, 5000],
  )
  .option("--memory-format <name>", "csv or jsonl", "csv")
  .option("--runtime <name>", "bun or deno", "bun")
  .parse()
  .opts();
const runtime = RUNTIMES[options.runtime];
const ROUND = 10_000;
using inputFolder = scratchFolder();

function fileNamed(name) {
  const path = join(inputFolder.path, name);
  const stream = createWriteStream(path, { flush: true });
  return {
    path,
    add: (lines) => stream.write(lines.map((line) => `${line}\n`).join("")) || once(stream, "drain"),
    close: () => once(stream.end(), "close"),
  };
}

/** Orders as a shop's database exports them, with secret columns, quotes, and columns that the model does not read. */
async function csvInput({ countMax = Infinity, bytesMax = Infinity }) {
  const file = fileNamed("order_info.csv");
  await file.add([
    "id,consignee,consignee_tel,total_amount,order_status,user_id,out_trade_no,trade_body,province_id,create_time,operate_time",
  ]);
  let [count, bytes, cents] = [0, 0, 0];
  while (count < countMax && bytes < bytesMax) {
    const rows = Array.from({ length: Math.min(ROUND, countMax - count) }, () => {
      const id = ++count;
      const [amount, user] = [100 + ((id * 7919) % 99_900), 1 + ((id * 104_729) % 100_000)];
      const time = new Date(START_MS + id * 100).toISOString().slice(0, 19).replace("T", " ");
      cents += amount;
      return `${id},Buyer ${user},${13_800_000_000 + user},${(amount / 100).toFixed(2)},${1001 + (id % 6)},${user},${4e14 + id * 31},"Green tea, and ${id % 7} more",${1 + (id % 34)},${time},`;
    });
    bytes += rows.reduce((sum, row) => sum + row.length + 1, 0);
    await file.add(rows);
  }
  await file.close();
  return { paths: [file.path], count, expected: { pageViews: 0, orders: count, amount: cents / 100 } };
}

/** The records of the main benchmark. */
async function jsonInput({ countMax = Infinity, bytesMax = Infinity }) {
  const shop = benchmarkShop({
    records: 1_000_000,
    days: 1,
    seed: 1,
    devices: 200_000,
    displays: 1,
    hotSku: 0,
    mess: 0.01,
  });
  const [files, tally] = [{ cdc: fileNamed("cdc.jsonl"), applog: fileNamed("applog.jsonl") }, new Tally()];
  let [count, bytes] = [0, 0];
  while (count < countMax && bytes < bytesMax) {
    const { lines } = nextBodies(shop, Math.min(ROUND, countMax - count), tally);
    for (const [source, some] of Object.entries(lines)) {
      [count, bytes] = [count + some.length, some.reduce((sum, line) => sum + line.length + 1, bytes)];
      await files[source].add(some);
    }
  }
  await Promise.all(Object.values(files).map((file) => file.close()));
  return { paths: Object.values(files).map(({ path }) => path), count, expected: tally.expected };
}

/** Imports into a new warehouse, and checks its answers, so that a fast wrong run cannot pass. */
async function measure(name, { paths, count, expected }, { serving }) {
  using dataFolder = scratchFolder();
  const settings = { FRESHET_DATA_DIR: dataFolder.path };
  await using running = serving ? await startProcess(settings, { runtime }) : null;
  const { child, exited } = runFreshet(["import", ...paths], settings, runtime);
  let peakBytes = 0;
  const sample = async () => {
    peakBytes = await peakMemoryBytes({ pid: child.pid }).catch(() => peakBytes);
  };
  const sampling = setInterval(sample, 100);
  const elapsedMs = await timed(() => exited);
  clearInterval(sampling);
  const { code, stderr } = await exited;
  assert.equal(code, 0, stderr);

  const mb = (bytes) => `${Math.round(bytes / 1e6)} MB`;
  const figures = [
    `${Math.round(count / (elapsedMs / 1000))} rows/s`,
    `command's peak ${peakBytes ? mb(peakBytes) : "unknown"}`,
  ];
  if (running) {
    const cpuSeconds = await metric(running, "process_cpu_seconds_total");
    figures.push(
      `server's ${mb(await peakMemoryBytes(running))}`,
      `server's CPU ${((cpuSeconds * 1e6) / count).toFixed(1)} µs a row`,
    );
  }
  await using reopened = running ? null : await startProcess(settings, { runtime });
  const [[pageViews]] = await (running ?? reopened).rows("page_views", ["count"]);
  const [[orders, amount]] = await (running ?? reopened).rows("orders", ["count", "amount"]);
  assert.deepEqual({ pageViews, orders, amount }, expected);
  show(`${name}, ${serving ? "server running" : "no server"}`, figures.join(", "));
}

const INPUTS = { csv: csvInput, jsonl: jsonInput };

async function measureAll(name, format, size, servings) {
  const input = await INPUTS[format](size);
  for (const serving of servings) await measure(`${format}, ${name}`, input, { serving });
  for (const path of input.paths) rmSync(path);
}

if (options.rows) await measureAll(`${options.rows} rows`, "csv", { countMax: options.rows }, [true, false]);
if (options.records)
  await measureAll(`${options.records} records`, "jsonl", { countMax: options.records }, [true, false]);
for (const mb of options.memoryMb)
  await measureAll(`${mb} MB`, options.memoryFormat, { bytesMax: mb * 1e6 }, [false]);
