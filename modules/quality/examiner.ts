import type { Row, TableSchema } from "../model/mod.ts";
import type { Answer } from "../query/mod.ts";
import type { Change } from "../rows/mod.ts";
import type { Touches } from "./touched.ts";

/** When a turn is taken. */
export interface Moment {
  readonly nowMs: number;
  /** The tables hold all that was sent before this time. */
  readonly completeMs: number;
  /** Differs whenever the check's tables may. */
  readonly version: string;
  /** No table of the check has more. */
  readonly rowsMax: number;
}

export interface Finding {
  /** Suspect: there are offences, but none has outlasted the grace. */
  readonly state: "pending" | "passing" | "suspect" | "failing" | "error";
  readonly message: string;
  /** How many keys are in that state. */
  readonly offending: number;
  readonly examples?: Pick<Answer<Row>, "columns" | "rows">;
  readonly ageMs?: number;
}

/** A first look is overdue, a glance at what has just changed is prompt, and a sweep of history is routine. */
export type Pace = "overdue" | "prompt" | "routine";

const GLANCE_MS = { min: 15_000, max: 40_000 };

/** That of a glance, this long after the last. */
export function paceAfter(waitedMs: number): Pace | null {
  return waitedMs >= GLANCE_MS.max ? "overdue" : waitedMs >= GLANCE_MS.min ? "prompt" : null;
}

/** Works out one check, a bounded piece at a time. */
export interface Examiner {
  /** That of its next turn, or null if it has nothing to do now. */
  pace(moment: Moment): Pace | null;
  /** Learns of changes that the sink now shows. */
  note?(table: TableSchema, changes: readonly Change[]): void;
  /** Gives up what it has noted, for another process to examine. */
  handOver?(): Touches | null;
  takeOver?(touches: Touches): void;
  /** Examines the next piece. After a failure it may be called again. */
  turn(moment: Moment): Promise<void>;
  /** Asks nothing of the sink. */
  finding(moment: Moment): Finding;
}

/** The last moment at which what was read is known to hold. */
export function latest(read: Moment, now: Moment): Moment {
  return read.version === now.version ? now : read;
}
