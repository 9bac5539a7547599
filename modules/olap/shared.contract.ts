import { describe, expect, test } from "bun:test";
import { gateway } from "../../test/e2e/support/gateway.ts";
import { randomFrom, seeds, times } from "../../test/exactness/random.ts";
import { Links } from "../links/mod.ts";
import { change, EVENTS, inserts, plan, TABLES, THINGS, thing } from "./things.contract.ts";

const on = (date) => Date.parse(`${date}T12:00Z`);
const MAY = on("2024-05-05");
const SHOWN = TABLES.map((table) => ({ ...table, grain: "one row per key" }));

/**
 * What a sink promises to a group. `scratch()` gives an empty namespace on the server at `url`, with an `open(tables, options)`.
 * Each of `losses` takes that namespace and a function that writes a further batch to `things`, and loses that batch's rows.
 */
export function sharedContract(url, scratch, losses) {
  const promise = (name, check) =>
    test(name, async () => {
      await using place = scratch();
      const start = (options) => place.open(SHOWN, { isShared: true, links: new Links(), ...options });
      await check(start, place);
    });
  describe("the contract of a shared sink", () => {
    describe("writers", () => writerPromises(promise));
    describe("faults", () => faultPromises(promise, url));
    describe("a loss", () => lossPromises(promise, losses));
  });
}

function writerPromises(promise) {
  promise("processes start together, and each sees at once what another has written", async (start) => {
    const sinks = await Promise.all(times(3, () => start()));
    const writers = await Promise.all(sinks.map((sink, shard) => sink.writerFor(shard)));
    expect(writers.map(({ storedBatch }) => storedBatch)).toEqual([0, 0, 0]);
    const rows = times(3, (id) => thing(id, { time: MAY }));
    await Promise.all(writers.map((writer, shard) => writer.write(9 - shard, inserts([rows[shard]]))));
    for (const [shard, time] of [on("2023-01-01"), null, on("2099-01-01")].entries()) {
      rows.push(thing(rows.length, { time }));
      await writers[shard].write(20, inserts(rows.slice(-1)));
      for (const sink of sinks) expect(await sink.query(plan())).toEqual(rows);
    }
    await writers[0].write(21, []);
    expect((await sinks[1].writerFor(0)).storedBatch).toBe(21);
  });

  promise("an event from two shards is kept once, and is the shard's whose version stands", async (start) => {
    const [first, second] = [await start(), await start()];
    const [low, high] = [await first.writerFor(0), await second.writerFor(255)];
    const [a, b, c] = [MAY, 5, null].map((time, number) => ({ hash: 7n, number, time }));
    await low.write(4, inserts([a], EVENTS));
    await high.write(3, inserts([a, b], EVENTS));
    await high.write(5, inserts([c], EVENTS));
    await low.write(5, inserts([c], EVENTS));
    const events = plan({}, EVENTS);
    expect(await first.query(events)).toEqual([a, b, c]);
    expect([await low.query(events), await high.query(events)]).toEqual([[a], [b, c]]);
    expect(await high.query({ ...events, where: { of: "time", test: "<", value: 9 } })).toEqual([b]);
  });

  for (const seed of seeds(1)) {
    promise(`a process that wakes and writes old batches changes nothing (seed ${seed})`, async (start) => {
      const { between, chance, pick } = randomFrom(seed);
      const sinks = [await start(), await start()];
      const shards = times(3, () => ({ rows: times(6, () => null), batches: [], number: 0 }));
      const revise = (rows, shard) =>
        rows.flatMap((before, at) => {
          if (chance(0.5)) return [];
          const time = pick([null, 0, MAY, MAY + 1, on("2024-06-06"), on("2099-01-01")]);
          rows[at] = before && chance(0.3) ? null : thing(shard * 6 + at, { time, number: between(0, 999) });
          return { before, after: rows[at] };
        });
      const play = async (own, shard, round) => {
        const [writer, woken] = await Promise.all(
          [0, 1].map((at) => sinks[(shard + round + at) % 2].writerFor(shard)),
        );
        expect(writer.storedBatch).toBe(own.number);
        const late = own.batches.slice(between(0, own.batches.length)).slice(0, 3);
        const fresh = times(4, () => {
          own.number += between(1, 5);
          return [own.number, [{ table: THINGS, changes: revise(own.rows, shard) }]];
        });
        own.batches.push(...fresh);
        await Promise.all([...fresh.map((batch) => writer.write(...batch)), woken.write(...fresh[0])]);
        await Promise.all(late.map((batch) => woken.write(...batch)));
        expect(await writer.query(plan())).toEqual(own.rows.filter(Boolean));
        for (const each of [writer, woken]) each.close();
      };
      for (let round = 0; round < 3; round++) {
        await Promise.all(shards.map((own, shard) => play(own, shard, round)));
        const all = shards.flatMap(({ rows }) => rows.filter(Boolean));
        for (const sink of sinks) expect(await sink.query(plan())).toEqual(all);
      }
    });
  }

  promise("any process may expire, while a slower one still writes expired rows", async (start) => {
    const [first, second] = [await start(), await start()];
    const [quick, slow] = [await first.writerFor(0), await second.writerFor(1)];
    const [old, older, kept] = ["2024-01-20", "2024-01-10", "2024-05-05"].map((date, id) =>
      thing(id, { time: on(date) }),
    );
    await quick.write(1, inserts([old]));
    await slow.write(1, inserts([kept]));
    const horizonMs = on("2024-03-10");
    await first.expire(THINGS, horizonMs);
    expect(await second.query(plan())).toEqual([kept]);
    await Promise.all([slow.write(2, inserts([older])), first.expire(THINGS, horizonMs)]);
    await slow.write(3, change(older, { ...older, number: 1 }));
    await Promise.all([first, second].map((sink) => sink.expire(THINGS, horizonMs)));
    await quick.write(2, []);
    const retained = plan({ where: { of: "time", test: ">=", value: horizonMs } });
    for (const sink of [first, second, await start()]) expect(await sink.query(retained)).toEqual([kept]);
  });

  promise("one process drops what all have written", async (start) => {
    const [first, second] = [await start(), await start()];
    await (await second.writerFor(1)).write(1, inserts([thing(1, { time: MAY })]));
    await second.close();
    await first.drop();
    const fresh = await start();
    expect([(await fresh.writerFor(1)).storedBatch, await fresh.query(plan())]).toEqual([0, []]);
  });
}

function faultPromises(promise, url) {
  promise("every request is safe to repeat when its reply is lost", async (start) => {
    using gate = gateway(url);
    const [cutOff, other] = [await start({ url: gate.url }), await start()];
    const requests = gate.loseReplies();
    const writer = await cutOff.writerFor(2);
    const moved = thing(1, { time: MAY });
    await writer.write(1, inserts([thing(1), thing(2)]));
    await writer.write(3, change(thing(1), moved));
    expect(requests.size).toBeGreaterThan(4);
    gate.mend();
    for (const sink of [cutOff, other]) expect(await sink.query(plan())).toEqual([moved, thing(2)]);
    expect((await other.writerFor(2)).storedBatch).toBe(3);
  });

  promise("a process may be paused at any request, while the next owner goes on", async (start) => {
    using gate = gateway(url);
    const [paused, next] = [await start({ url: gate.url }), await start()];
    const [old, owner] = [await paused.writerFor(0), await next.writerFor(0)];
    let [row, batch] = [thing(1, { time: MAY, number: 0 }), 1];
    const first = inserts([row, thing(2)]);
    const goOn = async () => {
      if (batch === 1) await owner.write(1, first);
      const after = thing(1, { time: ++batch % 2 ? MAY : null, number: batch });
      await owner.write(batch, change(row, after));
      row = after;
      expect(await next.query(plan())).toEqual([row, thing(2)]);
    };
    let turn = Promise.resolve();
    gate.pass = (_, send) => {
      turn = turn.then(goOn);
      return Promise.allSettled([turn]).then(() => send());
    };
    await old.write(1, first);
    gate.mend();
    await turn.then(goOn);
    expect(batch).toBeGreaterThan(3);
    expect(await paused.query(plan())).toEqual([row, thing(2)]);
    expect((await paused.writerFor(0)).storedBatch).toBe(batch);
  });
}

function lossPromises(promise, losses) {
  for (const [lost, lose] of Object.entries(losses)) {
    promise(`of ${lost} is noticed by its writer, by others, and by the next owner`, async (start, place) => {
      const [first, second] = [await start(), await start()];
      const [writer, other] = [await first.writerFor(0), await second.writerFor(1)];
      await writer.write(1, inserts([thing(1)]));
      await lose(place, async () => {
        await writer.write(2, inserts([thing(2)]));
        await other.write(1, inserts([thing(3)]));
      });
      await expect(writer.write(3, inserts([thing(4)]))).rejects.toThrow(/lost|older/);
      await expect(other.write(2, inserts([thing(5)]))).rejects.toThrow(/lost|older/);
      for (const sink of [first, second]) await expect(sink.query(plan())).rejects.toThrow(/lost|older/);
      const next = await start()
        .then((sink) => sink.writerFor(0))
        .then(({ storedBatch }) => `at ${storedBatch}`, String);
      expect(next).toMatch(/^at [01]$|lost|older/);
    });
  }
}
