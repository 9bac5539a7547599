import { readFileSync } from "node:fs";

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];
}

export async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Posts a body until it is taken, as a well-behaved sender does. */
export async function deliver(server, source, body) {
  for (;;) {
    const response = await server.post(`/v1/ingest/${source}`, body);
    const receipt = await response.json();
    if (response.ok && receipt.rejected === 0) return;
    if (response.status !== 429)
      throw new Error(`Freshet refused a body: ${JSON.stringify(receipt).slice(0, 500)}`);
    await Bun.sleep(1000 * Number(response.headers.get("Retry-After")));
  }
}

export async function metric(server, name) {
  const text = await (await server.request("/metrics")).text();
  return Number(new RegExp(`^${name} (.*)$`, "m").exec(text)[1]);
}

/** The most that was ever resident, where the system keeps that; otherwise what is resident now. */
export async function peakMemoryBytes(server) {
  if (process.platform !== "linux") return metric(server, "process_resident_memory_bytes");
  return 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, "utf8"))[1]);
}

export const whole = (number) => Math.round(number).toLocaleString("en-US");
export const megabytes = (bytes) => `${whole(bytes / 1e6)} MB`;
export const seconds = (elapsedMs) => `${(elapsedMs / 1000).toFixed(1)} s`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const perSecond = (count, elapsedMs, things = "records") =>
  `${whole((1000 * count) / elapsedMs)} ${things}/s (${seconds(elapsedMs)})`;

/** The median and the p95. */
export const spread = (timesMs) =>
  `${[0.5, 0.95].map((share) => percentile(timesMs, share).toFixed(1)).join(", ")} ms`;

/** Begins a Markdown table. */
export function showTable(title, ...columns) {
  console.log(`\n| ${title} | ${columns.join(" | ")} |\n|---|${"---|".repeat(columns.length || 1)}`);
}

export function show(name, ...values) {
  console.log(`| ${name} | ${values.join(" | ")} |`);
}

export async function showLatency(name, ask, runs) {
  const timesMs = [];
  for (let run = 0; run < runs; run++) timesMs.push(await timed(() => ask(run)));
  show(`${name}, p50 and p95`, spread(timesMs));
}
