import { expect, test } from "bun:test";
import { setImmediate } from "node:timers/promises";
import { Flushes } from "./flushes.ts";

/** Flushes whose steps are logged, and whose stores end when the test says. */
function flushing(recorded = 0) {
  const steps = [];
  const stores = [];
  const flushes = new Flushes(
    {
      noRows: () => [],
      gather: (versions, version) => versions.push(`#${version}`),
      record: async (marks) => steps.push(`record ${marks.map(({ number }) => number)}`),
      store({ rows, shards }) {
        steps.push([`store ${rows}`, ...shards].join(" "));
        stores.push(Promise.withResolvers());
        return stores.at(-1).promise;
      },
    },
    recorded,
  );
  const add = (number) => flushes.add({ number }, []);
  const finish = async (pauseMs = 0) => {
    await setImmediate();
    stores.shift().resolve(pauseMs);
    await setImmediate();
  };
  return { flushes, steps, stores, add, finish };
}

test("batches that come during a flush share the next, whose marks go before its rows", async () => {
  const { steps, add, finish } = flushing();
  const done = [];
  add(1).then(() => done.push(1));
  await setImmediate();
  for (const number of [2, 3]) add(number).then(() => done.push(number));
  await setImmediate();
  expect([steps, done]).toEqual([["record 1", "store #1"], []]);
  await finish();
  expect([steps.slice(2), done]).toEqual([["record 2,3", "store #2,#3"], [1]]);
  await finish();
  expect(done).toEqual([1, 2, 3]);
});

test("the batches of several shards share a flush, which has no marks", async () => {
  const { flushes, steps, finish } = flushing();
  await Promise.all([
    flushes.addOfShard(1, 4, []),
    flushes.addOfShard(0, 1, []),
    flushes.addOfShard(1, 2, []),
    finish(),
  ]);
  expect(steps).toEqual(["store #1025,#256,#513 1,4 0,1"]);
});

test("the recorded marks stay until a flush goes past them", async () => {
  const { steps, add, finish } = flushing(3);
  await Promise.all([add(2), finish()]);
  await Promise.all([add(3), add(4), finish()]);
  expect(steps).toEqual(["store #2", "record 3,4", "store #3,#4"]);
});

test("a pause holds back the next flush, and not the batches just stored", async () => {
  const { steps, add, finish } = flushing();
  await Promise.all([add(1), finish(2 ** 20)]);
  add(2);
  await setImmediate();
  expect(steps).toEqual(["record 1", "store #1"]);
});

test("after a failure nothing more is recorded or stored, and draining still ends", async () => {
  const { flushes, steps, stores, add } = flushing();
  const outcomes = [add(1).catch(String)];
  await setImmediate();
  outcomes.push(add(2).catch(String));
  stores[0].reject("refused");
  await flushes.drained();
  outcomes.push(add(3).catch(String));
  expect(await Promise.all(outcomes)).toEqual(["refused", "refused", "refused"]);
  expect(steps).toEqual(["record 1", "store #1"]);
});
