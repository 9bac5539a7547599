// Ledgers that retention frees.
import type { Step } from "../layering/mod.ts";

/** For each time that a row has in some table, the columns any of which may give it. */
export type TimeColumns = readonly (readonly string[])[];

/** Before every horizon, and within what a time column holds. */
const LONG_AGO_MS = Date.UTC(1000, 0);

/** A snapshot changes nothing, and would otherwise keep every row that it reads. */
export const lastChangeMs = (ledger: readonly Step[]): number =>
  ledger.reduce(
    (last, { operation, timeMs }) => (operation === "snapshot" ? last : Math.max(last, timeMs)),
    0,
  );

/**
 * What goes before a row's first step, if that leaves a time out. The row would otherwise have no time, and so
 * show for ever. Any whole image of it, however late, puts the real times back.
 */
export function longAgo(step: Step, times: TimeColumns): Step[] {
  const unknown = times.filter((names) => names.every((name) => step.image[name] === undefined)).flat();
  if (unknown.length === 0) return [];
  const image = Object.fromEntries(unknown.map((name) => [name, LONG_AGO_MS]));
  return [{ ...step, operation: "update", timeMs: 0, image, old: null, position: null, untimed: false }];
}
