/** A record that cannot be used. The message says why, and names the field. */
export class BadRecord extends Error {
  override readonly name = "BadRecord";
}

/** One record cut out of a body, not yet parsed. */
export interface RawRecord {
  /** Where it begins in the body, from 1. */
  readonly line: number;
  readonly text: string;
  /** Why it cannot be read, if that is already plain. */
  readonly problem?: string | undefined;
}

/** A record that was not used, without its secrets. */
export interface Rejection {
  readonly line: number;
  readonly reason: string;
  readonly text: string;
}
