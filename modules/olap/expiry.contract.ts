import { expect } from "bun:test";
import { change, EVENTS, inserts, mark, plan, THINGS, thing } from "./things.contract.ts";

const on = (date) => Date.parse(`${date}T12:00Z`);
const HORIZON_MS = on("2024-03-10");

export function expiryPromises(promise) {
  promise(
    "the months before the horizon go, and later rows, untimed rows and other tables stay",
    async (sink, reopen) => {
      const old = [thing(1, { time: on("2023-12-31") }), thing(2, { time: on("2024-02-20") })];
      const kept = [thing(3, { time: HORIZON_MS }), thing(4, { time: on("2024-04-01") }), thing(5)];
      const event = { hash: 7n, number: 0, time: on("2024-01-01") };
      await sink.write(mark(1), [...inserts([...old, ...kept]), ...inserts([event], EVENTS)]);
      await sink.sync?.();
      if (sink.select) {
        const sql = "SELECT id FROM things ORDER BY id";
        const request = { sql, tables: [THINGS], zone: plan().zone, horizonOf: () => HORIZON_MS };
        expect((await sink.select(request, new AbortController().signal)).rows).toEqual(
          kept.map(({ id }) => ({ id })),
        );
      }
      await sink.expire(THINGS, HORIZON_MS);
      expect(await sink.query(plan())).toEqual(kept);
      const reopened = await reopen();
      await reopened.expire(THINGS, HORIZON_MS);
      expect([await reopened.query(plan()), await reopened.query(plan({}, EVENTS))]).toEqual([kept, [event]]);
    },
  );

  promise(
    "a table whose every row has expired is not lost, and takes its keys again",
    async (sink, reopen) => {
      await sink.write(mark(1), inserts([thing(1, { time: on("2024-01-15") })]));
      await sink.sync?.();
      await sink.expire(THINGS, HORIZON_MS);
      const reopened = await reopen();
      expect([await reopened.lastBatches(), await reopened.query(plan())]).toEqual([[mark(1)], []]);
      const again = thing(1, { time: on("2024-03-11") });
      await reopened.write(mark(2), change(null, again));
      expect(await reopened.query(plan())).toEqual([again]);
    },
  );
}
