/** Runs a job once at a time. All who ask while it runs share its next run, which gets what they brought. */
export function inRounds<Item, Result>(
  job: (items: Item[]) => Promise<Result>,
): (item: Item) => Promise<Result> {
  let next: { readonly items: Item[]; readonly done: Promise<Result> } | null = null;
  let last: Promise<unknown> = Promise.resolve();
  return (item) => {
    if (!next) {
      const items: Item[] = [];
      const done = last.then(() => {
        next = null;
        return job(items);
      });
      next = { items, done };
      last = done.catch(() => {});
    }
    next.items.push(item);
    return next.done;
  };
}

/** Each turn puts the next item first. */
export function rotated<T>(items: readonly T[], turn: number): T[] {
  const first = turn % items.length;
  return [...items.slice(first), ...items.slice(0, first)];
}
