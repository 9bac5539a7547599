import { useEffect, useRef, useState } from "preact/hooks";
import type { Status } from "../client/shapes.ts";

const SAMPLE_MS = 1000;
const SAMPLES = 10;

/** The running count behind each node of the lineage, and under `all` the records of every source. */
export function countsOf({ received, tables }: Status): Map<string, number> {
  const counts = new Map(Object.entries(tables).map(([name, own]) => [`table:${name}`, own.rows_written]));
  for (const [name, count] of Object.entries(received)) {
    for (const id of ["all", `source:${name.split("/")[0]}`, `source_table:${name}`])
      counts.set(id, (counts.get(id) ?? 0) + count);
  }
  return counts;
}

/** How fast each count has risen over the last seconds. A timer samples them, since an idle warehouse sends no news. */
export function useRates(status: Status): (id: string) => number {
  const latest = useRef(status);
  latest.current = status;
  const sample = (): { atMs: number; counts: Map<string, number> } => ({
    atMs: performance.now(),
    counts: countsOf(latest.current),
  });
  const [samples, setSamples] = useState(() => [sample()]);
  useEffect(() => {
    const timer = setInterval(
      () => setSamples((earlier) => [...earlier.slice(-SAMPLES), sample()]),
      SAMPLE_MS,
    );
    return () => clearInterval(timer);
  }, []);
  const [first, last] = [samples[0], samples.at(-1)];
  return (id) => {
    if (!first || !last || first === last) return 0;
    // A rebuild starts the counts again.
    return (
      Math.max(0, (last.counts.get(id) ?? 0) - (first.counts.get(id) ?? 0)) /
      ((last.atMs - first.atMs) / 1000)
    );
  };
}
