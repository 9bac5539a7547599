import { Dispatch } from "../../../modules/group/dispatch.ts";
import { RedisStore } from "../../../modules/state/redis-store.ts";

export const STEPS = {
  unmarked: "before the mark is journalled",
  marked: "after the mark is journalled",
  shuffled: "between the shuffle and the rows",
  stored: "after the rows",
  uncommitted: "before the state is committed",
  committed: "after the state is committed",
};

/** Puts `wrapper` in a method's place. It is given the call to make, and then the arguments. */
export function wrap({ name, prototype }, method, wrapper) {
  const original = prototype[method];
  if (!original) throw new Error(`${name} has no method ${method}`);
  prototype[method] = function (...args) {
    return wrapper.call(this, () => original.apply(this, args), ...args);
  };
}

/** Tells of each step as a batch comes to it. A batch with nothing to do in a step does not count. */
export function watchSteps(reached) {
  const around = (before, after) => async (call) => {
    reached(before);
    await call();
    reached(after);
  };
  wrap(Dispatch, "record", around(STEPS.unmarked, STEPS.marked));
  wrap(RedisStore, "commit", around(STEPS.uncommitted, STEPS.committed));

  const storing = new WeakSet();
  wrap(Dispatch, "send", async (call, mark, parcels) => {
    await call();
    if (parcels.length > 0 && storing.has(mark)) reached(STEPS.shuffled);
  });
  wrap(Dispatch, "store", async (call, mark, tables) => {
    storing.add(mark);
    await call();
    storing.delete(mark);
    if (tables.length > 0) reached(STEPS.stored);
  });
}
