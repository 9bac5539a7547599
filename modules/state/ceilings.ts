import { compareIds } from "../rows/mod.ts";

/** These are stored, so the way that keys fall into lanes must never change. */
const LANES = 128;
/** Longer keys share a lane, so that ceilings stay small. */
const KEY_LENGTH_MAX = 64;
const laneOf = (key: string): number =>
  key.length > KEY_LENGTH_MAX ? 0 : (10 * key.length + key.charCodeAt(0)) & (LANES - 1);

/** A key that is above those of every lane, if there is one, and then the greatest of each. */
export type StoredCeilings = readonly [overall: string | null, ...greatest: string[]];

/**
 * Knows of most new keys that they are not in a set, as ids and days mostly rise. Keys of one length and first character
 * share a lane with a ceiling of its own, so that ids which rise below others, as a snapshot's do, are known to be new too.
 */
export class Ceilings {
  readonly #overall: string | null;
  readonly #greatest = new Array<string | null>(LANES).fill(null);

  constructor([overall, ...greatest]: StoredCeilings = [null]) {
    this.#overall = overall;
    for (const key of greatest) this.add(key);
  }

  get stored(): StoredCeilings {
    return [this.#overall, ...this.#greatest.filter((key) => key !== null)];
  }

  mayHold(key: string): boolean {
    return !isAbove(key, this.#greatest[laneOf(key)] ?? null) || !isAbove(key, this.#overall);
  }

  add(key: string): void {
    const lane = laneOf(key);
    if (isAbove(key, this.#greatest[lane] ?? null)) this.#greatest[lane] = key;
  }

  /** These, raised to hold the keys that were added to the others. */
  with(...others: readonly Ceilings[]): Ceilings {
    const added = others.flatMap((other) => other.#greatest.filter((key) => key !== null));
    return new Ceilings([...this.stored, ...added]);
  }
}

const isAbove = (key: string, ceiling: string | null): boolean =>
  ceiling === null || compareIds(key, ceiling) > 0;
