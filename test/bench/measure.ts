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

export function show(name, value) {
  console.log(`${name.padEnd(44)}${value}`);
}
