import { times } from "../../exactness/random.ts";
import { Broken, unlessStuck, within } from "./patience.ts";

const FAULTS_AT_ONCE = 3;
const RECOVERIES_MAX = 9;
const RESPITE_MS = 5000;
const MISSES_IN_A_ROW_MAX = 12;

/** Every kind once, if there is room for that, and the rest by weight. */
export function planOf(random, faults, count) {
  const urn = faults.flatMap((fault) => times(fault.weight * 10, () => fault));
  const each = count >= faults.length ? faults : [];
  return random.shuffle([...each, ...times(count - each.length, () => random.pick(urn))]);
}

/**
 * Injects the plan's faults, a few at once, and empties it. One that misses is tried again last.
 * Gives the names of those that struck.
 */
export async function inject(run, plan, random) {
  const struck = [];
  const held = new Set();
  const underWay = new Set();
  const recoveries = new Set();
  const misses = new Map();
  const idle = () => run.members.filter((member) => member.url && !held.has(member));
  const isPossible = ({ holds = [], hasVictim }) =>
    !holds.some((it) => held.has(it)) && (!hasVictim || idle().length > 0);

  async function attempt(fault) {
    const victim = fault.hasVictim ? random.pick(idle()) : undefined;
    const holds = [...(fault.holds ?? []), victim].filter(Boolean);
    const title = victim ? `${victim.name}: ${fault.name}` : fault.name;
    for (const it of holds) held.add(it);
    run.note(`begins  ${title}`);
    const hasStruck = await unlessStuck(title, fault.strikes(run, victim, random));
    run.note(`${hasStruck ? "struck" : "missed"}  ${title}`);
    for (const it of holds) held.delete(it);
    if (hasStruck) struck.push(fault.name);
    else plan.push(fault);
    misses.set(fault, hasStruck ? 0 : (misses.get(fault) ?? 0) + 1);
    if (misses.get(fault) === MISSES_IN_A_ROW_MAX) throw new Broken(`It never strikes: ${fault.name}`);
    await recoverFrom(title);
  }

  /** Other faults may meet the recovery, but not so many that it never ends. */
  async function recoverFrom(title) {
    const recovery = unlessStuck(`the recovery from ${title}`, run.traffic.settle())
      .catch(run.fail)
      .finally(() => recoveries.delete(recovery));
    recoveries.add(recovery);
    await within(RESPITE_MS, recovery, () => {});
    while (recoveries.size > RECOVERIES_MAX) await Promise.race(recoveries);
  }

  while (plan.length + underWay.size > 0) {
    run.signal.throwIfAborted();
    run.faultsLeft = plan.length + underWay.size;
    const at = underWay.size < FAULTS_AT_ONCE ? plan.findIndex(isPossible) : -1;
    if (at < 0) await Promise.race(underWay);
    else {
      const work = attempt(plan.splice(at, 1)[0]).then(() => underWay.delete(work), run.fail);
      underWay.add(work);
    }
  }
  run.faultsLeft = 0;
  return struck;
}
