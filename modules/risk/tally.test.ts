import { expect, test } from "bun:test";
import { Tally } from "./tally.ts";

/** A tally over a sink that reads at once, and whose replies to counts in the background wait for `finish`. */
function tallied(counts) {
  const [asked, waiting] = [[], []];
  let isAsking = false;
  const tally = new Tally(async (subjects) => {
    asked.push(subjects?.join() ?? "all");
    const rows = Object.entries(counts).filter(([subject]) => subjects?.includes(subject) ?? true);
    if (!isAsking) await new Promise((...settlers) => waiting.push(settlers));
    return new Map(rows.map(([subject, count]) => [subject, { count }]));
  });
  return {
    asked,
    async of(subject) {
      isAsking = true;
      const figures = tally.of(subject);
      isAsking = false;
      return (await figures)?.count;
    },
    set(subject, count) {
      if (count) counts[subject] = count;
      else delete counts[subject];
      tally.touch(subject);
    },
    async finish(error) {
      waiting.shift()[error ? 1 : 0](error);
      await Bun.sleep(0);
    },
  };
}

test("a subject comes from memory unless it has changed since the last count began", async () => {
  const { asked, of, set, finish } = tallied({ a: 1, b: 2 });
  for (const _ of [1, 2, 3]) await of("a");
  set("a", 5);
  await finish();
  expect(asked.splice(0)).toEqual(["a", "a", "a", "all"]);
  expect([await of("b"), await of("nobody"), asked.length]).toEqual([2, undefined, 0]);

  set("b", 0);
  expect([await of("a"), await of("b")]).toEqual([5, undefined]);
  set("a", 6);
  await finish();
  expect(asked.splice(0)).toEqual(["a", "a,b", "b"]);
  expect([await of("b"), asked.length, await of("a")]).toEqual([undefined, 0, 6]);
});

test("after a failed count the sink is asked, and not for everybody again at once", async () => {
  const { asked, of, finish } = tallied({ a: 1 });
  for (const _ of [1, 2, 3]) await of("a");
  await finish(new Error("too large"));
  expect([await of("a"), await of("a"), asked.slice(4)]).toEqual([1, 1, ["a", "a"]]);
});
