import { Hono } from "hono";
import { isObject, nestsDeeperThan, parseCarefully } from "../../modules/ingestion/mod.ts";
import {
  parseQuery,
  QUERY_BYTES_MAX,
  QUERY_NESTING_MAX,
  QueryError,
  suggest,
} from "../../modules/query/mod.ts";
import { askAcross, type Warehouse } from "../../modules/runtime/mod.ts";
import type { Extension } from "../wiring/extension.ts";
import { ApiError } from "./errors.ts";
import { describeWarehouse } from "./meta.ts";
import { reply } from "./reply.ts";
import { limitedTo } from "./requests.ts";

export function askRoutes(warehouse: Warehouse, extensions: readonly Extension[]): Hono {
  const { answers, parts } = warehouse;
  return new Hono()
    .get("/meta", (context) => context.json(describeWarehouse(warehouse)))
    .post("/query", limitedTo(QUERY_BYTES_MAX, "A query"), async (context) => {
      const query = parseQuery(queryIn(await context.req.text()));
      return reply(context, warehouse, () => askAcross(warehouse, query, context.req.raw.signal), extensions);
    })
    .get("/bi/:path{.+}", (context) => {
      const path = context.req.param("path");
      const report = parts.model.reports.find((known) => known.path === path);
      if (!report) {
        const paths = parts.model.reports.map((known) => known.path);
        throw new ApiError(404, "unknown_report", `There is no report ${path}. ${suggest(path, paths)}`);
      }
      const given = Object.entries(context.req.queries()).filter(([name]) => name !== "format");
      const params = Object.fromEntries(given.map(([name, values]) => [name, String(values)]));
      return reply(
        context,
        warehouse,
        () => answers.report(report, params, context.req.raw.signal),
        extensions,
      );
    });
}

/** Cube's clients wrap the query as `{"query": ...}`. */
function queryIn(text: string): unknown {
  if (nestsDeeperThan(QUERY_NESTING_MAX, text))
    throw new QueryError("invalid_query", `A query may nest at most ${QUERY_NESTING_MAX} levels deep`);
  try {
    const json = parseCarefully(text);
    return isObject(json) && Object.keys(json).join() === "query" ? json.query : json;
  } catch (error) {
    throw new QueryError(
      "invalid_query",
      `The body must be a query in JSON: ${(error as Error).message.slice(0, 200)}`,
    );
  }
}
