import type { BinlogPosition } from "../ingestion/mod.ts";
import type { Step } from "../layering/mod.ts";

export const secondOf = (step: Step): number => Math.floor(step.timeMs / 1000);

/**
 * Which of two steps of a row came first: by binlog position where both have one, otherwise by second.
 * A snapshot loses ties. Zero means that they share a moment, where only their images can tell.
 */
export function compareSteps(a: Step, b: Step): number {
  if (a.untimed && b.untimed) return 0;
  const order = comparePositions(a.position, b.position) ?? secondOf(a) - secondOf(b);
  if (order !== 0) return order;
  const [aIsSnapshot, bIsSnapshot] = [a.operation === "snapshot", b.operation === "snapshot"];
  if (aIsSnapshot && bIsSnapshot) return (a.sentMs ?? a.timeMs) - (b.sentMs ?? b.timeMs);
  return Number(bIsSnapshot) - Number(aIsSnapshot);
}

/** By Maxwell's transactions. Zero if either has none. */
export const compareTransactions = (a: Step, b: Step): number =>
  a.xid !== null && b.xid !== null ? a.xid - b.xid || (a.xoffset ?? 0) - (b.xoffset ?? 0) : 0;

function comparePositions(a: BinlogPosition | null, b: BinlogPosition | null): number | null {
  if (a === null || b === null || a[0] !== b[0] || (a[1] !== b[1] && a[1] !== 0 && b[1] !== 0)) return null;
  return a[2] - b[2] || a[3] - b[3] || a[4] - b[4];
}

/** Cuts ordered steps into moments: runs whose own order is unknown. Each snapshot stands alone. */
export function momentsOf(steps: readonly Step[]): Step[][] {
  const moments: Step[][] = [];
  let moment: Step[] = [];
  for (const step of steps) {
    const last = moment[moment.length - 1];
    if (last === undefined || step.operation === "snapshot" || compareSteps(last, step) !== 0) {
      moment = [step];
      moments.push(moment);
    } else moment.push(step);
  }
  return moments;
}
