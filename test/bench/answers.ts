import { START_MS } from "./input.ts";
import { deliver, percentile, show, timed } from "./measure.ts";

const RUNS = 20;
const DAY = "2026-03-03";

const AD_HOC = {
  "brands by day, all time": {
    measures: ["order_lines.amount", "order_lines.buyers"],
    dimensions: ["order_lines.brand"],
    timeDimensions: [{ dimension: "order_lines.time", granularity: "day" }],
  },
  "pages by channel, all time": {
    measures: ["page_views.count"],
    dimensions: ["page_views.page_id", "page_views.channel"],
  },
  "latest 100 order lines": {
    dimensions: ["order_lines.line_id", "order_lines.sku_name", "order_lines.province"],
    measures: ["order_lines.amount"],
    order: { "order_lines.time": "desc" },
    ungrouped: true,
    limit: 100,
  },
};

export async function showLatency(name, ask, runs = RUNS) {
  const timesMs = [];
  for (let run = 0; run < runs; run++) timesMs.push(await timed(() => ask(run)));
  show(name, `p50 ${percentile(timesMs, 0.5).toFixed(1)} ms, p95 ${percentile(timesMs, 0.95).toFixed(1)} ms`);
}

export async function measureAnswers(server) {
  for (const { path } of (await server.get("/v1/meta")).reports)
    await showLatency(path, () => server.get(`${path}?date=${DAY}`));
  for (const [name, query] of Object.entries(AD_HOC)) await showLatency(name, () => server.query(query));

  const exported = {
    dimensions: ["time", "mid", "page_id", "province"].map((name) => `page_views.${name}`),
    ungrouped: true,
    limit: 100_000,
  };
  await showLatency(
    "100,000 page views as CSV",
    async () => (await server.post("/v1/query?format=csv", JSON.stringify(exported))).text(),
    3,
  );

  const page = (run) => ({ common: { mid: "single" }, page: { page_id: "home" }, ts: START_MS + run });
  await showLatency(
    "one record, until durable",
    (run) => deliver(server, "applog", JSON.stringify(page(run))),
    200,
  );
  await showLatency("one record, until queryable", (run) => server.send("applog", [page(-run - 1)]), 200);
}
