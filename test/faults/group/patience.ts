/** Nothing that a fault brings about takes this long, even on a busy machine. */
export const STUCK_MS = 240_000;

/** What the work gives, or else, after this long, what `instead` does. */
export async function within(patienceMs, work, instead) {
  const late = Promise.withResolvers();
  const timer = setTimeout(late.resolve, patienceMs);
  return await Promise.race([work, late.promise.then(instead)]).finally(() => clearTimeout(timer));
}

export const unlessStuck = (what, work) =>
  within(STUCK_MS, work, () => Promise.reject(new Error(`Stuck for ${STUCK_MS / 1000} s: ${what}`)));

/** A promise that a run fails on. Trying again will not do. */
export class Broken extends Error {}

/** Tries until the work succeeds, as a client of a server that may be down does. */
export async function persistently(work, signal) {
  for (const startMs = Date.now(); ; await Bun.sleep(200)) {
    signal.throwIfAborted();
    try {
      return await work();
    } catch (error) {
      if (error instanceof Broken || Date.now() - startMs > STUCK_MS) throw error;
    }
  }
}
