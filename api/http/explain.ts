import { type Context, Hono } from "hono";
import { z } from "zod";
import { planLines, STAGE, stagesOf } from "../../modules/catalog/mod.ts";
import {
  Answers,
  type Plan,
  type PlanRunner,
  QUERY_BYTES_MAX,
  querySchema,
  withDeadline,
} from "../../modules/query/mod.ts";
import { Across, type Warehouse } from "../../modules/runtime/mod.ts";
import { endpoint } from "./endpoint.ts";
import { queryInBody } from "./query-text.ts";
import { reportAsked } from "./report-asked.ts";
import { limitedTo } from "./requests.ts";

const STAGES = z.object({ stages: z.array(STAGE) });

const EXPLANATION = z.object({
  sink: z.string(),
  merged: z.boolean().describe("Freshet makes the answer from the rows of these queries"),
  queries: z.array(
    z.object({
      table: z.string(),
      plan: z.array(z.string()),
      language: z.enum(["sql", "json"]),
      statement: z.string(),
      parameters: z.array(z.unknown()).describe("For $1, $2 and so on"),
    }),
  ),
});

export type Explanation = z.infer<typeof EXPLANATION>;

export function explainRoutes(warehouse: Warehouse, sink: string): Hono {
  const explain = async (
    context: Context,
    across: Across,
    plans: readonly Plan[],
    merged: boolean,
  ): Promise<Response> => {
    const queries: Explanation["queries"] = [];
    for (const plan of plans)
      queries.push(await withDeadline(context.req.raw.signal, (signal) => explained(plan, across, signal)));
    return context.json({ sink, merged, queries } satisfies Explanation);
  };
  return new Hono()
    .get(
      "/v1/explain",
      endpoint({ scope: "read", summary: "Show the pipeline's stages", reply: STAGES }),
      (context) => context.json({ stages: stagesOf(warehouse.generations.map(({ parts }) => parts.model)) }),
    )
    .post(
      "/v1/explain",
      endpoint({
        scope: "read",
        summary: "Show a query's plan, and its SQL or DSL",
        body: querySchema,
        reply: EXPLANATION,
      }),
      limitedTo(QUERY_BYTES_MAX, "A query"),
      async (context) => {
        const across = new Across(warehouse);
        const { plans, rowwise } = across.plan(queryInBody(await context.req.text()));
        return explain(context, across, plans, rowwise === null);
      },
    )
    .get(
      "/v1/explain/bi/:report{.+}",
      endpoint({
        scope: "read",
        summary: "Run a report, and show the plan of each query that it asked",
        reply: EXPLANATION,
      }),
      async (context) => {
        const { model, zone, now } = warehouse.parts;
        const across = new Across(warehouse);
        const plans: Plan[] = [];
        const noting: PlanRunner = {
          query: (plan, signal) => {
            plans.push(plan);
            return across.query(plan, signal);
          },
          count: (plan, signal) => across.count(plan, signal),
        };
        const { report, params } = reportAsked(context, model);
        await new Answers(model, zone, noting, now).report(report, params, context.req.raw.signal);
        return explain(context, across, plans, true);
      },
    );
}

async function explained(
  plan: Plan,
  across: Across,
  signal: AbortSignal,
): Promise<Explanation["queries"][number]> {
  const translation = await across.sinkOf(plan).translate(await across.local(plan, signal), signal);
  const own = { table: plan.table.name, plan: planLines(plan) };
  if (translation.language === "sql") {
    const shown = (value: unknown): unknown =>
      Array.isArray(value) ? value.map(shown) : typeof value === "bigint" ? String(value) : value;
    return {
      ...own,
      language: "sql",
      statement: translation.sql,
      parameters: translation.parameters.map(shown),
    };
  }
  const searches = translation.searches.map(
    (search) => `GET ${translation.index}/_search\n${JSON.stringify(search, null, 2)}`,
  );
  return { ...own, language: "json", statement: searches.join("\n\n"), parameters: [] };
}
