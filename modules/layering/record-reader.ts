import type { Decoded } from "./decoded.ts";

/** Reads the records of one arrival into a `Decoded`. */
export interface RecordReader {
  /** Takes the secrets out of a parsed record, and says whether there were any. */
  scrub(record: unknown): boolean;
  /** Throws `BadRecord`, or `LOST_DIGITS`, having added nothing. */
  read(record: unknown, text: string): Outcome;
}

export interface Outcome {
  /** Whether the log must keep the record. */
  readonly usable: boolean;
  /** Why rows of the record were not used. */
  readonly problems: readonly string[];
}

export const USED: Outcome = { usable: true, problems: [] };

export interface SourceReader {
  open(into: Decoded): RecordReader;
}
