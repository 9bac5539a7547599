import { Hono } from "hono";
import { z } from "zod";
import type { Query } from "../../modules/model/mod.ts";
import { runBareReport } from "../../modules/query/mod.ts";
import type { OpenExtension } from "../wiring/extension.ts";
import { endpoint } from "./endpoint.ts";
import { freshnessNow, setFreshnessHeaders } from "./freshness.ts";

/** The model's reports for older clients. Their replies have no `meta`, so headers say how fresh they are. */
export const openBareReports: OpenExtension = async ({ warehouse, extensions }) => {
  const { model, zone, now } = warehouse.parts;
  const routes = new Hono();
  for (const report of model.bareReports) {
    const { path, description: summary, params, dateParam = "date", reply } = report;
    const query = z.looseObject({
      [dateParam]: z.string().optional().describe("Today by default"),
      ...params,
    });
    routes.get(
      `/${path}`,
      endpoint({ scope: "read", opensAs: "publisher", summary, query, reply }),
      async (context) => {
        const freshnessOf = freshnessNow(warehouse, extensions);
        const ask = (asked: Query) => warehouse.answers.query(asked, context.req.raw.signal);
        const { result, origins } = await runBareReport(report, context.req.query(), {
          zone,
          nowMs: now(),
          ask,
        });
        setFreshnessHeaders(context, freshnessOf(origins));
        return context.json(result);
      },
    );
  }
  return { routes, close: async () => {} };
};
