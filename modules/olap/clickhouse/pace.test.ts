import { expect, test } from "bun:test";
import { Pace } from "./pace.ts";

/** The pauses between flushes that take no time and never run out of work. */
function pauses(count, inserts, rows) {
  const pace = new Pace();
  let nowMs = 0;
  return Array.from({ length: count }, () => {
    const pauseMs = pace.pauseMs(nowMs, inserts, rows);
    nowMs += pauseMs;
    return pauseMs;
  });
}

test("a few lone records after a lull do not wait, and an endless run of them does", () => {
  const all = pauses(100, 2, 2);
  expect(Math.max(...all.slice(0, 5))).toBe(0);
  expect(Math.min(...all.slice(20))).toBeGreaterThan(50);
});

test("a steady load is flushed about twice a second, and a backlog in fewer, larger parts", () => {
  const [steadyMs, backlogMs] = [30_000, 300_000].map((rows) => pauses(10, 25, rows).at(-1));
  expect(steadyMs).toBeWithin(400, 600);
  expect(backlogMs).toBeWithin(1000, 2000);
});
