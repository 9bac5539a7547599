import type { Row } from "../model/mod.ts";
import type { Answer } from "../query/mod.ts";

/** When a turn is taken. */
export interface Moment {
  readonly nowMs: number;
  /** The tables hold all that was sent before this time. */
  readonly completeMs: number;
  /** Differs whenever the check's tables may. */
  readonly version: string;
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

/** Works out one check, a bounded piece at a time. */
export interface Examiner {
  /** Whether every row has been examined as it stands at this version. */
  isDone(version: string): boolean;
  /** Examines the next piece. After a failure it may be called again. */
  turn(moment: Moment): Promise<void>;
  /** Asks nothing of the sink. */
  finding(moment: Moment): Finding;
}

/** The last moment at which what was read is known to hold. */
export function latest(read: Moment, now: Moment): Moment {
  return read.version === now.version ? now : read;
}
