import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { nextBodies, Tally } from "./input.ts";
import { deliver, metric, peakMemoryBytes, show, timed } from "./measure.ts";

const RECORDS_PER_ROUND = 10_000;
const SENDERS = 4;

/** Writes the input beforehand, so that making it takes none of the cores being measured. */
export function prepareInput(shop, records, folder) {
  const tally = new Tally();
  const files = [];
  let bytes = 0;
  for (let made = 0; made < records; made += RECORDS_PER_ROUND) {
    const { lines } = nextBodies(shop, Math.min(RECORDS_PER_ROUND, records - made), tally);
    for (const source of ["cdc", "applog"].filter((name) => lines[name].length > 0)) {
      const [path, body] = [join(folder, `${files.length}.ndjson`), Buffer.from(lines[source].join("\n"))];
      writeFileSync(path, body, { flush: true });
      files.push({ source, path });
      bytes += body.length;
    }
  }
  show(
    "input",
    `${records} records, ${Math.round((100 * tally.logs) / records)}% logs, ${Math.round(bytes / 1e6)} MB`,
  );
  return { files, records, expected: tally.expected };
}

/** From the first byte sent to the last row being queryable. Gives the records a second. */
export async function measureThroughput(server, input) {
  const cpuBefore = await metric(server, "process_cpu_seconds_total");
  const queue = input.files.values();
  const sender = async () => {
    for (const { source, path } of queue) await deliver(server, source, Bun.file(path));
  };
  const elapsedMs = await timed(async () => {
    await Promise.all(Array.from({ length: SENDERS }, sender));
    await server.send("cdc", []);
  });
  return showLoad("throughput over HTTP", server, input, { elapsedMs, cpuBefore });
}

/** Fails unless the warehouse holds exactly the input. */
export async function showLoad(name, server, { records, expected }, { elapsedMs, cpuBefore }) {
  const cpuSeconds = (await metric(server, "process_cpu_seconds_total")) - cpuBefore;
  const [[pageViews]] = await server.rows("page_views", ["count"]);
  const [[orders, amount]] = await server.rows("orders", ["count", "amount"]);
  assert.deepEqual({ pageViews, orders, amount }, expected);
  const rate = records / (elapsedMs / 1000);
  show(name, `${Math.round(rate)} records/s (${(elapsedMs / 1000).toFixed(1)} s)`);
  show("  Freshet's CPU per record", `${((cpuSeconds * 1e6) / records).toFixed(1)} µs`);
  show("  its peak memory", `${Math.round((await peakMemoryBytes(server)) / 1e6)} MB`);
  return rate;
}
