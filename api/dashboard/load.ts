import type { Warehouse } from "../../modules/runtime/mod.ts";

/** About two full batches. So many wait only if the pipeline or its sink cannot keep up. */
const BACKLOG_RECORDS = 5000;

/** Ingestion is at its limit when records wait, and either they pile up or the process uses a whole core. */
export function loadMeter(warehouse: Warehouse): () => number {
  let last = { cpuMs: 0, atMs: 0 };
  return () => {
    const { user, system } = process.cpuUsage();
    const now = { cpuMs: (user + system) / 1000, atMs: performance.now() };
    const cores = (now.cpuMs - last.cpuMs) / (now.atMs - last.atMs);
    last = now;
    const waiting = Math.max(...warehouse.generations.map(({ lagRecords }) => lagRecords));
    return waiting === 0 ? 0 : Math.min(1, Math.max(cores, waiting / BACKLOG_RECORDS));
  };
}
