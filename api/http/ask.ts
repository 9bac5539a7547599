import { type Context, Hono } from "hono";
import { z } from "zod";
import type { Query } from "../../modules/model/mod.ts";
import { QUERY_BYTES_MAX } from "../../modules/query/mod.ts";
import { askAcross, type Warehouse } from "../../modules/runtime/mod.ts";
import type { Extension } from "../wiring/extension.ts";
import { endpoint } from "./endpoint.ts";
import { Exports } from "./exports.ts";
import { describeWarehouse, metaSchema } from "./meta.ts";
import { cubeSchemas, reportSchemas } from "./openapi/model-schemas.ts";
import { queryInBody, queryInUrl, queryParameters } from "./query-text.ts";
import { ANSWERS, reply } from "./reply.ts";
import { reportAsked } from "./report-asked.ts";
import { limitedTo } from "./requests.ts";

const reportParameters = z.looseObject({
  ...queryParameters.pick({ date: true, from: true, to: true, limit: true }).shape,
  ...ANSWERS.query.shape,
});

export function askRoutes(warehouse: Warehouse, extensions: readonly Extension[]): Hono {
  const { answers, parts } = warehouse;
  const exports = new Exports(warehouse, extensions);
  const ask = (context: Context, query: Query): Promise<Response> =>
    exports.reply(context, query) ??
    reply(context, warehouse, () => askAcross(warehouse, query, context.req.raw.signal), extensions);

  return new Hono()
    .get(
      "/meta",
      endpoint({ scope: "read", summary: "List the cubes, reports and sources", reply: metaSchema }),
      (context) => context.json(describeWarehouse(warehouse)),
    )
    .post(
      "/query",
      endpoint({
        ...ANSWERS,
        scope: "read",
        summary: "Answer a query in Cube's format",
        instances: () => ({ "/v1/query": cubeSchemas(warehouse) }),
      }),
      limitedTo(QUERY_BYTES_MAX, "A query"),
      async (context) => ask(context, queryInBody(await context.req.text())),
    )
    .get(
      "/query",
      endpoint({
        ...ANSWERS,
        scope: "read",
        summary: "Answer a query in the URL, with filters such as orders.region=a and orders.amount.gt=10",
        query: z.looseObject({ ...queryParameters.shape, ...ANSWERS.query.shape }),
      }),
      (context) => ask(context, queryInUrl(new URL(context.req.url).searchParams)),
    )
    .get(
      "/bi/:report{.+}",
      endpoint({
        ...ANSWERS,
        scope: "read",
        summary: "Run a report",
        query: reportParameters,
        instances: () => reportSchemas(parts.model.reports, reportParameters),
      }),
      (context) => {
        const { report, params } = reportAsked(context, parts.model);
        const run = () => answers.report(report, params, context.req.raw.signal);
        return reply(context, warehouse, run, extensions);
      },
    );
}
