// Where a row ends after steps whose order is unknown. Each step leads from one image of the row to
// another, so together they are a path, and a path ends at the image that it enters more often than it leaves.
import type { Image, Step } from "../layering/mod.ts";
import type { Value } from "../model/mod.ts";
import { compareTransactions } from "./order.ts";

/** Not existing is an image too. */
const ABSENT = "absent";

/**
 * The columns that the moment leaves, or null if it leaves no row.
 * `start` is the row as the moment found it, null if there was none, and undefined if that is unknown.
 */
export function endOfMoment(
  steps: readonly Step[],
  start: Image | null | undefined,
  columns: readonly string[],
): Image | null {
  const shared = columns.filter((name) => steps.every((step) => step.image[name] !== undefined));
  const last = lastStep(steps, shared, start, earlierValue);
  if (last.operation === "delete") return null;

  // Minimal images name different columns, each of which then follows a path of its own.
  const end = { ...last.image };
  for (const name of columns.filter((column) => !shared.includes(column))) {
    const naming = steps.filter((step) => step.image[name] !== undefined);
    const setter = naming.length > 0 ? lastStep(naming, [name], start, statedEarlierValue) : undefined;
    end[name] = setter?.operation === "delete" ? last.image[name] : setter?.image[name];
  }
  return end;
}

/** With no identity to go by, a change identical to one of these is a new one if it starts from the row as it stands. */
export function happensAgain({ leaves, enters }: Step, moment: readonly Step[]): boolean {
  if (leaves === enters) return false;
  const surplus = surplusOf(
    moment.map((step) => step.enters),
    moment.map((step) => step.leaves),
  );
  const loops = surplus.values().every((count) => count === 0);
  return loops ? moment.at(-1)?.enters === leaves : (surplus.get(leaves) ?? 0) > 0;
}

/** For each image, how many more times it is entered than left. */
function surplusOf<T>(entered: readonly T[], left: readonly T[]): Map<T, number> {
  const surplus = new Map<T, number>();
  for (const image of entered) surplus.set(image, (surplus.get(image) ?? 0) + 1);
  for (const image of left) surplus.set(image, (surplus.get(image) ?? 0) - 1);
  return surplus;
}

type EarlierValue = (step: Step, column: string) => Value | undefined;

/** A column's value before an update or delete, or undefined if it is unknown. */
export const earlierValue: EarlierValue = (step, column) => {
  const stated = statedEarlierValue(step, column);
  return stated === undefined && step.old !== null ? step.image[column] : stated;
};

const statedEarlierValue: EarlierValue = (step, column) =>
  step.operation === "delete" ? step.image[column] : step.old?.[column];

function lastStep(
  steps: readonly Step[],
  columns: readonly string[],
  start: Image | null | undefined,
  earlier: EarlierValue,
): Step {
  const named = (image: Image): string => JSON.stringify(columns.map((name) => image[name]));
  const entered = steps.map((step) => (step.operation === "delete" ? ABSENT : named(step.image)));
  const left = steps.flatMap((step) => {
    if (step.operation === "insert") return ABSENT;
    const values = columns.map((name) => earlier(step, name));
    return values.includes(undefined) ? [] : JSON.stringify(values);
  });
  const surplus = surplusOf(entered, left);

  const entering = (test: (image: string) => boolean): Step[] =>
    steps.filter((_, at) => test(entered[at] ?? ABSENT));
  const began = start === null ? ABSENT : start && named(start);
  const ends = entering((image) => (surplus.get(image) ?? 0) > 0);
  // If all balance, the path is a loop, and ends where it began.
  const candidates = ends.length > 0 ? ends : entering((image) => image === began);
  return likelyLast(candidates.length > 0 ? candidates : steps);
}

/** Where images cannot tell: Maxwell's transaction order, then an update over an insert, then the latest arrival. */
export function likelyLast(steps: readonly Step[]): Step {
  return steps.reduce((best, step) => (isEarlier(step, best) ? best : step));
}

function isEarlier(a: Step, b: Step): boolean {
  if (a.untimed && b.untimed) return a.timeMs < b.timeMs;
  const order = compareTransactions(a, b);
  return order === 0 ? a.operation === "insert" && b.operation === "update" : order < 0;
}
