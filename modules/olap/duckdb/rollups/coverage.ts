import type { Zone } from "../../../calendar/mod.ts";
import { columnsBehind, type Rollup } from "../../../model/mod.ts";
import { type SameRow, sameIn } from "../../../rows/mod.ts";
import { HOUR_MS, type Piece, tableNameOf } from "./layout.ts";

/** An hour is rolled up once this many rounds have begun since it changed. */
const PATIENCE_ROUNDS = { first: 2, max: 1024 };
/** A day that still changes is built again for this many more hours. */
const GROWTH_HOURS_MIN = 2;

/** What one rollup holds of its table, and when the rest last changed. A piece is dropped before any of its rows changes. */
export class Coverage {
  readonly name: string;
  /** By day. */
  readonly pieces = new Map<number, Piece>();
  /** Whether two rows agree in all that the rollup reads, and in all that those columns are looked up by. */
  readonly sameColumns: SameRow;
  readonly sameBehind: SameRow;
  /** The pieces differ from those last sent to the file. */
  isUnsaved = false;
  /** Its table may have rows of no piece. */
  isUnswept = false;
  /** The last that this process has begun to build. */
  lastPart = 0;
  /** A query has read rows that it could have stood in for. */
  isWanted = false;
  /** For each day with no whole piece, the round in which each hour last changed. */
  readonly #changes = new Map<number, number[]>();
  /** Doubles whenever a day's work is lost, so that a trickle of changes cannot keep it being built. */
  readonly #patience = new Map<number, number>();

  constructor(
    readonly rollup: Rollup,
    zone: Zone,
  ) {
    const { table, by, totals } = rollup;
    const columns = [`${table.time}`, ...by, ...totals.flatMap(({ column }) => column ?? [])];
    this.name = tableNameOf(rollup, zone);
    this.sameColumns = sameIn(columns);
    this.sameBehind = sameIn(columnsBehind(table, columns));
  }

  touch(day: number, hour: number, round: number): void {
    this.#changes.getOrInsertComputed(day, () => new Array(24).fill(-Infinity))[hour] = round;
    const piece = this.pieces.get(day);
    if (piece && hoursIn(piece) > hour) this.drop(day);
  }

  drop(day: number): void {
    this.pieces.delete(day);
    this.isUnsaved = this.isUnswept = true;
    this.waitLonger(day);
  }

  waitLonger(day: number): void {
    this.#patience.set(day, Math.min(2 * this.#patienceFor(day), PATIENCE_ROUNDS.max));
  }

  add(piece: Piece): void {
    this.isUnswept ||= this.pieces.has(piece.day);
    this.isUnsaved = true;
    this.pieces.set(piece.day, piece);
    if (hoursIn(piece) === 24) this.#changes.delete(piece.day);
  }

  hoursHeld(day: number): number {
    const piece = this.pieces.get(day);
    return piece ? hoursIn(piece) : 0;
  }

  /** How many of a day's first hours have been left alone for long enough. */
  quietHours(day: number, round: number): number {
    const latest = round - this.#patienceFor(day);
    const busy = this.#changes.get(day)?.findIndex((changed) => changed > latest) ?? -1;
    return busy === -1 ? 24 : busy;
  }

  /** How many hours of the day to build now, or 0. Part of a day is soon outgrown, so it is built only for queries. */
  hoursDue(day: number, round: number): number {
    const [held, quiet] = [this.hoursHeld(day), this.quietHours(day, round)];
    return (quiet === 24 ? held < 24 : this.isWanted && quiet >= held + GROWTH_HOURS_MIN) ? quiet : 0;
  }

  #patienceFor(day: number): number {
    return this.#patience.get(day) ?? PATIENCE_ROUNDS.first;
  }
}

const hoursIn = ({ fromMs, toMs }: Piece): number => (toMs - fromMs) / HOUR_MS;
