import { afterEach, beforeEach, expect, jest, spyOn, test } from "bun:test";
import { isDeepStrictEqual } from "node:util";
import { Dispatch } from "../../modules/group/dispatch.ts";
import { Journal } from "../../modules/group/journal.ts";
import { seeds, times } from "../exactness/random.ts";
import { simulate } from "./simulate.ts";

// The simulation has its own clock, and dead processes must leave no timers behind.
beforeEach(() => jest.useFakeTimers());
afterEach(() => {
  jest.useRealTimers();
  jest.restoreAllMocks();
});

test.each(seeds(25))("a group's tables are right through any faults (SEED=%d)", async (seed) => {
  const { settled, final, expected } = await simulate(seed);
  expect(settled).toEqual(expected);
  expect(final).toEqual(expected);
});

test("a repair that was journalled and never stored is not taken for lost rows", async () => {
  const { final, expected } = await simulate(1234);
  expect(final).toEqual(expected);
});

test("a seed replays exactly", async () => {
  expect(await simulate(7)).toEqual(await simulate(7));
});

const SABOTAGES = {
  "the fence is off": () => spyOn(Journal.prototype, "isClaimedBefore").mockResolvedValue(false),
  "a batch is delivered before it is journalled"() {
    const { record, send } = Dispatch.prototype;
    spyOn(Dispatch.prototype, "record").mockResolvedValue();
    spyOn(Dispatch.prototype, "send").mockImplementation(async function (mark, parcels) {
      await send.call(this, mark, parcels);
      await record.call(this, mark);
    });
  },
};

test.each(Object.keys(SABOTAGES))("some seed gives wrong tables if %s", async (name) => {
  SABOTAGES[name]();
  let isWrong = false;
  for (const seed of times(300, (at) => at + 1)) {
    const { final, expected } = await simulate(seed).catch(() => ({}));
    isWrong = !isDeepStrictEqual(final, expected);
    if (isWrong) break;
  }
  expect(isWrong).toBe(true);
});
