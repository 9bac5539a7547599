import { DAY_MS, START_MS, wallClock } from "./input.ts";
import { newestMs } from "./load.ts";
import { show, showTable, spread, timed } from "./measure.ts";

const where = (member, operator, ...values) => ({ filters: [{ member, operator, values }] });

/** The cube, its measures and dimensions, a time grain, and the rest of the query. */
const AD_HOC = {
  "Amount and buyers by brand and day": ["order_lines", ["amount", "buyers"], ["brand"], "day"],
  "Amount by province and gender": ["order_lines", ["amount", "count"], ["province", "gender"]],
  "Amount by week, of buyers under 30": [
    "order_lines",
    ["amount"],
    [],
    "week",
    where("order_lines.age", "lt", 30),
  ],
  "Top 20 buyers": [
    "orders",
    ["amount"],
    ["user_id"],
    undefined,
    { order: { "orders.amount": "desc" }, limit: 20 },
  ],
  "Page views by page and channel": ["page_views", ["count"], ["page_id", "channel"]],
  "Visitors by channel and day": ["visitors", ["devices"], ["channel"], "day"],
  "The latest 100 order lines": [
    ...["order_lines", ["amount"], ["line_id", "sku_name", "province"], undefined],
    { order: { "order_lines.time": "desc" }, ungrouped: true, limit: 100 },
  ],
};

/** Asks every report and ad-hoc query in turn, round after round for this long, and of another past day each round. */
export async function measureAnswers(title, server, seconds) {
  const endMs = performance.now() + 1000 * seconds;
  const lastDay = Math.floor(((await newestMs(server)) - START_MS) / DAY_MS);
  const date = (day) => wallClock(START_MS + day * DAY_MS).slice(0, 10);
  const periods = {
    "A past day": (round) => Array(2).fill(date((7 * round + 1) % lastDay)),
    "The day under way": () => [date(lastDay), date(lastDay)],
    "The last 30 days": () => [date(lastDay - 29), date(lastDay)],
  };
  const questions = new Map();
  for (const { path } of (await server.get("/v1/meta")).reports.filter(({ path }) =>
    path.startsWith("/v1/bi/"),
  ))
    questions.set(`\`${path.slice("/v1/bi/".length)}\``, ([from, to]) =>
      server.get(`${path}?from=${from}&to=${to}`),
    );
  for (const [name, [cube, measures, dimensions, granularity, rest]] of Object.entries(AD_HOC)) {
    questions.set(name, (dateRange) => {
      const timeDimensions = [{ dimension: `${cube}.time`, granularity, dateRange }];
      return server.rows(cube, measures, dimensions, { timeDimensions, ...rest });
    });
  }

  const timesMs = new Map(questions.keys().map((name) => [name, Object.keys(periods).map(() => [])]));
  let rounds = 0;
  for (; performance.now() < endMs; rounds++) {
    for (const [name, ask] of questions) {
      for (const [at, period] of Object.values(periods).entries())
        if (performance.now() < endMs) timesMs.get(name)[at].push(await timed(() => ask(period(rounds))));
    }
  }
  showTable(`${title}: p50 and p95 of ${rounds} rounds`, ...Object.keys(periods));
  for (const [name, cells] of timesMs)
    show(name, ...cells.map((cell) => (cell.length ? spread(cell) : "not reached")));
}
