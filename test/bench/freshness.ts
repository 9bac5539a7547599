import { nextBodies } from "./input.ts";
import { deliver, percentile, show } from "./measure.ts";

const TICK_MS = 20;
const POLL_PAUSE_MS = 30;
const FIRST_PROBE_ID = 900_000_000_000;

const wallClock = (timeMs) => new Date(timeMs + 8 * 3_600_000).toISOString().slice(0, 19).replace("T", " ");

/** Each body ends with a probe, which a query can tell from all other records. The order's needs the join too. */
const PROBES = {
  applog: {
    member: "page_views.user_id",
    records: (id, timeMs) => [
      { common: { mid: "probe", uid: `${id}` }, page: { page_id: "home" }, ts: timeMs },
    ],
  },
  cdc: {
    member: "order_lines.line_id",
    records: (id, timeMs) =>
      [
        ["order_info", { id, create_time: wallClock(timeMs) }],
        ["order_detail", { id, order_id: id }],
      ].map(([table, data]) => ({
        database: "gmall",
        table,
        type: "insert",
        ts: Math.floor(timeMs / 1000),
        data,
      })),
  },
};

/**
 * Sends at a steady rate whatever the replies do, and times each record from when it was due to be
 * sent until a query shows its body's probe. A record is due up to a tick before its body leaves.
 */
export async function measureFreshness(server, shop, { rate, seconds }) {
  const perTick = Math.round((rate * TICK_MS) / 1000);
  const ticks = Array.from({ length: (seconds * 1000) / TICK_MS }, (_, at) => {
    const { lines, shopMs } = nextBodies(shop, perTick);
    const bodyOf = (source) => {
      const probes = PROBES[source]
        .records(FIRST_PROBE_ID + at, shopMs)
        .map((record) => JSON.stringify(record));
      return { count: lines[source].length, bytes: Buffer.from([...lines[source], ...probes].join("\n")) };
    };
    return { shopMs, applog: bodyOf("applog"), cdc: bodyOf("cdc") };
  });

  const began = performance.now();
  const leavesAt = (tick) => began + (tick + 1) * TICK_MS;
  const delaysMs = [];

  const watch = async (source) => {
    const { member } = PROBES[source];
    const unseen = new Set(ticks.keys());
    for (const oldest of unseen) {
      while (unseen.has(oldest)) {
        const rows = await server.query({
          dimensions: [member],
          filters: [
            { member, operator: "gte", values: [FIRST_PROBE_ID + oldest] },
            {
              member: member.replace(/\..*/, ".time"),
              operator: "gte",
              values: [ticks[oldest].shopMs - 1000],
            },
          ],
        });
        for (const tick of rows
          .map((row) => row[member] - FIRST_PROBE_ID)
          .filter((seen) => unseen.delete(seen))) {
          const { count } = ticks[tick][source];
          for (let at = 0; at < count; at++)
            delaysMs.push(performance.now() - leavesAt(tick) + (TICK_MS * at) / count);
        }
        await Bun.sleep(POLL_PAUSE_MS);
      }
    }
  };
  const send = async () => {
    const replies = [];
    for (const [at, tick] of ticks.entries()) {
      await Bun.sleep(Math.max(0, leavesAt(at) - performance.now()));
      for (const source of Object.keys(PROBES)) replies.push(deliver(server, source, tick[source].bytes));
    }
    await Promise.all(replies);
  };
  await Promise.all([send(), ...Object.keys(PROBES).map(watch)]);

  const [p50, p99, worst] = [0.5, 0.99, 1].map((share) => Math.round(percentile(delaysMs, share)));
  show(`due to seen, ${rate} records/s for ${seconds} s`, `p50 ${p50} ms, p99 ${p99} ms, worst ${worst} ms`);
}
