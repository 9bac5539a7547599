import type { BootstrapMarker } from "../ingestion/mod.ts";
import type { Step } from "../layering/mod.ts";
import type { Row } from "../model/mod.ts";
import type { SameRow } from "../rows/mod.ts";
import { compareSteps } from "./order.ts";

const MARKERS_KEPT = 1000;
const CONTESTED_KEPT = 10_000;

export interface BootstrapNotes {
  /** In order of time. */
  markers: { timeMs: number; starts: boolean }[];
  /** Keys whose order a marker that has not come yet could change. */
  contested: string[];
}

/**
 * The Maxwell bootstraps of one table. Maxwell stamps a row when it sends it, long after it may have
 * read it, so only the start marker says how old the row is; and that marker may come late too.
 */
export class Bootstraps {
  readonly #contested: Set<string>;

  constructor(private readonly notes: BootstrapNotes) {
    this.#contested = new Set(notes.contested);
  }

  /** Notes these markers, and gives the keys to place again in their light. */
  learn(markers: readonly BootstrapMarker[]): string[] {
    const known = this.notes.markers;
    const count = known.length;
    for (const { timeMs, starts } of markers) {
      if (!known.some((other) => other.timeMs === timeMs && other.starts === starts))
        known.push({ timeMs, starts });
    }
    if (known.length === count) return [];
    known.sort((a, b) => a.timeMs - b.timeMs || Number(b.starts) - Number(a.starts));
    known.splice(0, known.length - MARKERS_KEPT);
    return [...this.#contested];
  }

  /** A bootstrap row dated at the start of the bootstrap that was running when it was sent. */
  date(step: Step): Step {
    const { sentMs } = step;
    if (sentMs === null) return step;
    const last = this.notes.markers.findLast(
      ({ timeMs, starts }) => timeMs < sentMs || (starts && timeMs === sentMs),
    );
    return { ...step, timeMs: last?.starts ? last.timeMs : sentMs };
  }

  /** A copy of a ledger, with its bootstrap rows placed by the markers known now. */
  redate(ledger: readonly Step[]): Step[] {
    if (ledger.every((step) => step.sentMs === null)) return ledger.slice();
    return ledger.map((step) => this.date(step)).sort(compareSteps);
  }

  /** Remembers a key if one of its bootstrap rows disagrees with a step that another start could put before or after it. */
  watch(key: string, ledger: readonly Step[], same: SameRow): void {
    const contested = ledger.some(({ sentMs, timeMs, image }) => {
      if (sentMs === null) return false;
      const sinceMs = timeMs < sentMs ? timeMs : -Infinity;
      return ledger.some(
        (other) =>
          other.timeMs >= sinceMs &&
          other.timeMs <= sentMs &&
          (other.operation === "delete" || !same(other.image as Row, image as Row)),
      );
    });
    if (!contested || this.#contested.has(key)) return;
    this.#contested.add(key);
    this.notes.contested.push(key);
    if (this.notes.contested.length > CONTESTED_KEPT)
      this.#contested.delete(this.notes.contested.shift() ?? "");
  }
}
