// Cube's REST API, for its clients and the tools built on them.
import { type Context, Hono, type MiddlewareHandler } from "hono";
import { z } from "zod";
import { isObject } from "../../../modules/ingestion/mod.ts";
import { invalid, QUERY_BYTES_MAX, querySchema } from "../../../modules/query/mod.ts";
import { Across, type Warehouse } from "../../../modules/runtime/mod.ts";
import type { Extension } from "../../wiring/extension.ts";
import { endpoint } from "../endpoint.ts";
import { freshnessNow, freshnessSchema, setFreshnessHeaders } from "../freshness.ts";
import { metaSchema } from "../meta.ts";
import { jsonIn } from "../query-text.ts";
import { limitedTo } from "../requests.ts";
import { QUERY_TYPES, type Questions, questionsIn } from "./questions.ts";
import { cubeMeta, cubeResult } from "./results.ts";

const COMMON = { scope: "read", failure: z.object({ error: z.string(), code: z.string() }) } as const;
const object = z.record(z.string(), z.unknown());
const asking = { queryType: z.literal("multi").optional() };
const plan = { queryType: z.enum(QUERY_TYPES), pivotQuery: object };
const result = z.object({
  query: object,
  data: z.array(object),
  annotation: z.record(z.string(), object),
  total: z.int().optional(),
  meta: freshnessSchema,
});

/** Cube's clients take `error` for the message. It goes before the gate, whose refusals they show too. */
export const cubeErrors: MiddlewareHandler = async (context, next) => {
  await next();
  if (!context.error) return;
  const { error } = (await context.res.json()) as { error: { code: string; message: string } };
  context.res = new Response(JSON.stringify({ error: error.message, code: error.code }), context.res);
};

export function cubeRoutes(warehouse: Warehouse, extensions: readonly Extension[]): Hono {
  const cubes = () => warehouse.generations.flatMap(({ parts }) => parts.model.cubes);
  const app = new Hono().get(
    "/meta",
    endpoint({ ...COMMON, summary: "List the cubes as Cube does", reply: metaSchema.pick({ cubes: true }) }),
    (context) => context.json({ cubes: cubes().map(cubeMeta) }),
  );

  /** The client sends a short query by GET, and a long one by POST. */
  function take(
    path: string,
    described: { summary: string; reply: z.ZodType },
    answer: (questions: Questions, isMulti: boolean, context: Context) => Promise<object>,
  ): void {
    const handle = async (context: Context, given: unknown): Promise<Response> => {
      if (!isObject(given) || !given.query) return invalid("Give the query as `query`");
      const json = typeof given.query === "string" ? jsonIn(given.query, "query") : given.query;
      const across = new Across(warehouse);
      const questions = questionsIn(json, (query) => across.plan(query).zone, warehouse.parts.now());
      return context.json(await answer(questions, given.queryType === "multi", context));
    };
    const query = z.looseObject({ query: z.string().describe("A query in JSON"), ...asking });
    const body = z.looseObject({ query: z.union([querySchema, z.array(querySchema)]), ...asking });
    app
      .get(path, endpoint({ ...COMMON, ...described, query }), (context) => {
        // The client repeats the parameter for each query of a blend.
        const all = (context.req.queries("query") ?? []).flatMap((text) => jsonIn(text, "query"));
        return handle(context, { ...context.req.query(), query: all.length > 0 && all });
      })
      .post(
        path,
        endpoint({ ...COMMON, ...described, body }),
        limitedTo(QUERY_BYTES_MAX, "A query"),
        async (context) => handle(context, jsonIn(await context.req.text())),
      );
  }

  const loaded = z.union([result, z.object({ ...plan, results: z.array(result) })]);
  for (const path of ["/load", "/subscribe"]) {
    take(
      path,
      { summary: "Answer as Cube does", reply: loaded },
      async ({ queries, ...rest }, isMulti, context) => {
        if (!isMulti && rest.queryType !== "regularQuery")
          invalid(`A ${rest.queryType} needs queryType=multi`);
        const freshnessOf = freshnessNow(warehouse, extensions);
        const [results, origins]: [object[], Set<string>] = [[], new Set()];
        for (const query of queries) {
          const answer = await new Across(warehouse).ask(query, context.req.raw.signal);
          for (const origin of answer.origins) origins.add(origin);
          results.push({
            ...cubeResult(query, answer, cubes(), rest.queryType),
            meta: freshnessOf(answer.origins),
          });
        }
        setFreshnessHeaders(context, freshnessOf([...origins]));
        return isMulti ? { ...rest, results } : (results[0] as object);
      },
    );
  }

  const checked = z.object({ ...plan, normalizedQueries: z.array(object), queryOrder: z.array(object) });
  take(
    "/dry-run",
    { summary: "Check a query as Cube does", reply: checked },
    async ({ queries, ...rest }) => ({
      ...rest,
      normalizedQueries: queries,
      queryOrder: queries.map(({ order = {} }) => (Array.isArray(order) ? Object.fromEntries(order) : order)),
    }),
  );
  return app;
}
