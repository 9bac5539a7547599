import type { Image, Step } from "../layering/mod.ts";
import type { Row } from "../model/mod.ts";
import { generate, objectSource, type SameRow, sameIn } from "../rows/mod.ts";
import { earlierValue, endOfMoment, happensAgain, likelyLast } from "./moment.ts";
import { compareSteps, momentsOf, secondOf } from "./order.ts";

/** A row after some of its steps. */
export interface Standing {
  /** Its values, which outlive a delete. */
  readonly row: Row;
  readonly exists: boolean;
  /** Set if it comes straight from a snapshot. */
  readonly readAtSecond?: number;
}

/** Only a moment that loops needs the one before it, so this many decide a row whatever comes late. */
const MOMENTS_KEPT = 8;
/** Steps with no time all share a moment, which would otherwise grow for ever. */
const UNTIMED_STEPS_KEPT = 256;

/** An insert that takes the place of one that was completed too early, whose image is its `old`. */
export const isAmendment = ({ operation, old }: Step): boolean => operation === "insert" && old !== null;

/** The rules over a ledger: the steps of one row, in the order that they happened. */
export class LedgerRules {
  readonly same: SameRow;
  readonly #overlay: (row: Row, image: Image) => Row;
  readonly #never: Standing;

  constructor(private readonly columns: readonly string[]) {
    const overlaid = objectSource(
      columns,
      (name) => `image.${name} === undefined ? row.${name} : image.${name}`,
    );
    this.same = sameIn(columns);
    this.#overlay = generate(`(row, image) => ${overlaid}`);
    this.#never = { row: generate(objectSource(columns, () => "null")), exists: false };
  }

  /** Puts a step in its place, unless it is a repeat. */
  add(ledger: Step[], step: Step): void {
    if (isAmendment(step)) {
      const at = ledger.findIndex((other) =>
        this.isRepeat(other, { ...step, image: step.old as Image, old: null }),
      );
      if (at !== -1) ledger[at] = { ...step, old: null };
      return;
    }
    let end = ledger.length;
    while (end > 0 && compareSteps(ledger[end - 1] as Step, step) > 0) end--;
    for (let at = end - 1; at >= 0; at--) {
      const other = ledger[at];
      if (other === undefined || compareSteps(other, step) !== 0) break;
      if (!this.#identical(other, step)) continue;
      // Snapshots that tie go by arrival, so one that comes again moves to the end.
      if (step.operation === "snapshot") ledger.splice(end - 1, 0, ...ledger.splice(at, 1));
      // A step with an identity of its own cannot happen twice.
      if (step.leaves === null) return;
      const moment = ledger.slice(0, end).filter((earlier) => compareSteps(earlier, step) === 0);
      // Nor does one that first arrived before the row came to stand as it does.
      if (step.untimed && moment.some((later) => later.timeMs > step.timeMs)) return;
      if (!happensAgain(step, moment)) return;
      break;
    }
    if (end === ledger.length) ledger.push(step);
    else ledger.splice(end, 0, step);
  }

  standing(ledger: readonly Step[]): Standing {
    if (ledger.length === 1) return this.after(this.#never, ledger);
    return momentsOf(ledger).reduce((standing, moment) => this.after(standing, moment), this.#never);
  }

  after(before: Standing | undefined, moment: readonly Step[]): Standing {
    const { row, exists, readAtSecond } = before ?? this.#never;
    const first = moment[0];
    if (first === undefined) return { row, exists };
    if (moment.length === 1) {
      if (first.operation === "snapshot")
        return { row: first.image as Row, exists: true, readAtSecond: secondOf(first) };
      if (first.operation === "insert") return { row: first.image as Row, exists: true };
      return { row: this.#overlay(row, first.image), exists: first.operation === "update" };
    }
    // A snapshot may have been read halfway through its second, and then transaction order is the better guide.
    const startInDoubt = readAtSecond === secondOf(first) && first.xid !== null;
    const end = endOfMoment(moment, startInDoubt ? undefined : exists ? row : null, this.columns);
    if (end !== null) return { row: this.#overlay(row, end), exists: true };

    // A deleted row keeps the values that its last delete found.
    const { deletes = [], others = [] } = Object.groupBy(moment, (step) =>
      step.operation === "delete" ? "deletes" : "others",
    );
    return { row: this.#overlay(this.after(before, others).row, likelyLast(deletes).image), exists: false };
  }

  /** A step's image, with the columns that it lacks as another row's steps leave them. */
  complete({ image }: Step, earlier: readonly Step[]): Row {
    return this.#overlay(this.standing(earlier).row, image);
  }

  isRepeat(a: Step, b: Step): boolean {
    return compareSteps(a, b) === 0 && this.#identical(a, b);
  }

  /** Drops the old steps that no late one could make matter again: those whose every column was set since. */
  trim(ledger: Step[]): Step[] {
    if (ledger.length <= MOMENTS_KEPT) return ledger;
    const settled = new Set<string>();
    const kept = momentsOf(ledger)
      .reverse()
      .filter((moment, age) => {
        const count = settled.size;
        for (const name of this.columns)
          if (moment.some((step) => step.image[name] !== undefined)) settled.add(name);
        return age < MOMENTS_KEPT || settled.size > count;
      });
    return kept
      .reverse()
      .flatMap((moment) => (moment[0]?.untimed ? moment.slice(-UNTIMED_STEPS_KEPT) : moment));
  }

  /** For a ledger whose history matters: drops only the old updates and snapshots that changed none of its columns. */
  trimIdle(ledger: Step[]): Step[] {
    if (ledger.length <= 4 * MOMENTS_KEPT) return ledger;
    let standing = this.#never;
    const kept = momentsOf(ledger).filter((moment, at, moments) => {
      const before = standing;
      standing = this.after(before, moment);
      const idle = moment.every(
        (step) =>
          (step.operation === "snapshot" || this.#isIdle(step)) &&
          this.same(this.#overlay(before.row, step.image), before.row),
      );
      return !idle || !before.exists || at >= moments.length - MOMENTS_KEPT;
    });
    return kept.flat().filter((step) => !step.untimed || !this.#isIdle(step));
  }

  #identical(a: Step, b: Step): boolean {
    const sameOrigin =
      a.xid === b.xid && a.xoffset === b.xoffset && a.enters === b.enters && a.leaves === b.leaves;
    const sameOld =
      a.old === null || b.old === null || a.enters !== null || this.same(a.old as Row, b.old as Row);
    return sameOrigin && sameOld && a.operation === b.operation && this.same(a.image as Row, b.image as Row);
  }

  #isIdle(step: Step): boolean {
    if (step.operation !== "update" || step.old === null) return false;
    return this.columns.every((name) => earlierValue(step, name) === step.image[name]);
  }
}
