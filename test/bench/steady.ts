import { insertOf, nextBodies, Tally, wallClock } from "./input.ts";
import { settled, shopAfter, totalsOf } from "./load.ts";
import { deliver, percentile, show, whole } from "./measure.ts";

const TICK_MS = 20;
const POLL_PAUSE_MS = 30;
/** Lifts the probes' ids above the shop's. */
const PROBE_IDS = 900_000_000_000;

/** Each body ends with a probe, which a query can tell from all other records. The order's needs the join too. */
const PROBES = {
  applog: {
    member: "page_views.user_id",
    lines: (id, timeMs) => [
      JSON.stringify({ common: { mid: "probe", uid: `${id}` }, page: { page_id: "home" }, ts: timeMs }),
    ],
  },
  cdc: {
    member: "order_lines.line_id",
    lines: (id, timeMs) => [
      insertOf("order_info", timeMs, { id, province_id: 1, total_amount: 1, create_time: wallClock(timeMs) }),
      insertOf("order_detail", timeMs, { id, order_id: id, sku_id: 1 }),
    ],
  },
};

/**
 * Makes new records for a warehouse of this shape. `send` posts them at a steady rate whatever the replies do.
 * `totals` are the parts that the warehouse must add up to after that.
 */
export async function steadyLoad(server, shape, { rate, seconds }) {
  const { shop, firstId } = await shopAfter(server, shape);
  const [firstProbeId, tally] = [PROBE_IDS + firstId, new Tally()];
  const ticks = Array.from({ length: (seconds * 1000) / TICK_MS }, (_, at) => {
    const { lines, shopMs } = nextBodies(shop, Math.ceil((rate * TICK_MS) / 1000), tally);
    const bodyOf = (source) => {
      const probe = PROBES[source].lines(firstProbeId + at, shopMs);
      for (const line of probe) tally.add(source, line);
      return { count: lines[source].length, bytes: Buffer.from([...lines[source], ...probe].join("\n")) };
    };
    return { shopMs, applog: bodyOf("applog"), cdc: bodyOf("cdc") };
  });
  const totals = [await totalsOf(server), tally.totals];
  const send = async (beganMs = performance.now()) => {
    const replies = [];
    for (const [at, tick] of ticks.entries()) {
      await Bun.sleep(Math.max(0, beganMs + (at + 1) * TICK_MS - performance.now()));
      for (const source of Object.keys(PROBES)) replies.push(deliver(server, source, tick[source].bytes));
    }
    await Promise.all(replies);
    await settled(server);
  };
  return { ticks, firstProbeId, totals, send };
}

/**
 * Times each record from when it was due to be sent, which is up to a tick before its body leaves, until a query shows
 * its body's probe. Gives the totals to check, so that the caller may crash the server first.
 */
export async function measureFreshness(server, shape, { rate, seconds }) {
  const { ticks, firstProbeId, totals, send } = await steadyLoad(server, shape, { rate, seconds });
  const beganMs = performance.now();
  const delaysMs = [];

  const watch = async (source) => {
    const { member } = PROBES[source];
    const time = member.replace(/\..*/, ".time");
    const unseen = new Set(ticks.keys());
    for (const oldest of unseen) {
      const filters = [
        { member, operator: "gte", values: [firstProbeId + oldest] },
        { member: time, operator: "gte", values: [ticks[oldest].shopMs - 1000] },
      ];
      while (unseen.has(oldest)) {
        const rows = await server.query({ dimensions: [member], filters });
        for (const tick of rows.map((row) => row[member] - firstProbeId).filter((at) => unseen.delete(at))) {
          const sinceLeftMs = performance.now() - beganMs - (tick + 1) * TICK_MS;
          const { count } = ticks[tick][source];
          for (let at = 0; at < count; at++) delaysMs.push(sinceLeftMs + (TICK_MS * at) / count);
        }
        await Bun.sleep(POLL_PAUSE_MS);
      }
    }
  };
  await Promise.all([send(beganMs), ...Object.keys(PROBES).map(watch)]);

  const figures = [0.5, 0.99, 1].map((share) => whole(percentile(delaysMs, share)));
  show(`Due to seen at ${whole(rate)} records/s, p50, p99 and worst`, `${figures.join(", ")} ms`);
  return totals;
}
