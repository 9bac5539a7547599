import assert from "node:assert/strict";
import { benchmarkShop, START_MS } from "./input.ts";
import { deliver, megabytes, metric, peakMemoryBytes, perSecond, show, timed } from "./measure.ts";

const SENDERS = 4;
const REST = { windowSeconds: 5, busyShareMax: 0.05, secondsMax: 300 };
/** Above every id that a prepared input has. */
const LATER_IDS = 1_000_000_000;

/** Resolves once all that was acknowledged can be queried, with the facts that late dimensions repair. */
export async function settled(server) {
  for (; ; await Bun.sleep(10)) {
    const response = await server.post("/v1/ingest/cdc?wait=true", "");
    const reply = await response.text();
    assert(response.ok || response.headers.has("Retry-After"), reply);
    if (response.ok && (await server.get("/v1/status")).pending_repairs === 0) return;
  }
}

export async function sendAll(server, bodies) {
  const queue = Iterator.from(bodies);
  const sender = async () => {
    for (const { source, body } of queue) await deliver(server, source, body);
  };
  await Promise.all(Array.from({ length: SENDERS }, sender));
  await settled(server);
}

/** A line counts only once it has both its product's dimensions and its order's. */
export async function totalsOf(server) {
  const filters = ["brand", "province"].map((name) => ({ member: `order_lines.${name}`, operator: "set" }));
  const [[pageViews]] = await server.rows("page_views", ["count"]);
  const [[orders, amount]] = await server.rows("orders", ["count", "amount"]);
  const [[lines]] = await server.rows("order_lines", ["count"], [], { filters });
  return { pageViews, orders, amount, lines };
}

/** Fails unless the warehouse holds exactly the sum of these totals. */
export async function checkTotals(server, ...parts) {
  const sumOf = (key) => parts.reduce((sum, part) => sum + Math.round(100 * part[key]), 0) / 100;
  const totals = await totalsOf(server);
  assert.deepEqual(totals, Object.fromEntries(Object.keys(totals).map((key) => [key, sumOf(key)])));
}

export const cpuSecondsOf = (server) => metric(server, "process_cpu_seconds_total");

/** The share of one core that the server uses over this time. */
export async function busyShareOf(server, seconds) {
  const before = await cpuSecondsOf(server);
  await Bun.sleep(1000 * seconds);
  return ((await cpuSecondsOf(server)) - before) / seconds;
}

/** Waits for work in the background to end, such as the building of rollups. Gives the time that it took, in words. */
export async function rested(server) {
  for (let waited = 0; waited < REST.secondsMax; waited += REST.windowSeconds)
    if ((await busyShareOf(server, REST.windowSeconds)) < REST.busyShareMax) return `${waited} s`;
  return `over ${REST.secondsMax} s`;
}

/** Times work that brings an input in, by default from its first byte over HTTP. Gives the records a second. */
export async function measureLoad(name, server, input, work = () => sendAll(server, input.files)) {
  const cpuBefore = await cpuSecondsOf(server);
  const elapsedMs = await timed(work);
  const cpuMicros = (1e6 * ((await cpuSecondsOf(server)) - cpuBefore)) / input.records;
  const peak = megabytes(await peakMemoryBytes(server));
  await checkTotals(server, input.totals);
  show(name, `${perSecond(input.records, elapsedMs)}, ${cpuMicros.toFixed(1)} µs of CPU each, peak ${peak}`);
  return (1000 * input.records) / elapsedMs;
}

export async function newestMs(server) {
  return Math.max(...Object.values((await server.get("/v1/status")).watermarks).map(Date.parse));
}

/**
 * A shop that goes on from the warehouse's newest record, with its users and products but with new rows. A million of
 * its records take about an hour of its time, so the day under way stays the same.
 */
export async function shopAfter(server, shape) {
  const startMs = 1000 + (await newestMs(server));
  const firstId = LATER_IDS + startMs - START_MS;
  const shop = benchmarkShop(shape, { startMs, firstId, recordsPerDay: 20_000_000 });
  return { shop: shop.filter(({ line }) => !line.includes('"type":"bootstrap-')), firstId };
}
