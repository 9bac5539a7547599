import { Hono } from "hono";
import { z } from "zod";
import { RouteError, type RouteRunner, type Routing } from "../../modules/routing/mod.ts";
import { endpoint } from "./endpoint.ts";
import { ApiError } from "./errors.ts";
import { limitedTo, waitParameter, wantsToWait } from "./requests.ts";
import { count, deletion, envelope } from "./schemas.ts";

const BODY_BYTES_MAX = 2 ** 16;
const STATUSES = { invalid_route: 400, unknown_route: 404, route_conflict: 409 } as const;

const names = z.union([z.string(), z.array(z.string())]);
const column = z.union([z.string().describe("Its type"), z.object({ type: z.string(), from: names })]);
/** The plainest of the forms that PUT takes. */
const declaration = z.object({
  kind: z.enum(["fact", "dimension", "ignore"]),
  cube: z.string().optional(),
  source: z.string().optional(),
  database: z.string().nullish(),
  key: z.array(z.string()).optional(),
  time: z.string().nullish(),
  columns: z.record(z.string(), column).optional(),
});
const statusSchema = z.object({
  state: z.enum(["ignored", "starting", "stopped", "filling", "live"]),
  error: z.string().optional(),
  lag_seconds: z.number().optional(),
  lag_records: count.optional(),
  databases: z.array(z.string()).readonly().optional(),
});
const route = declaration.extend({ table: z.string(), status: statusSchema });
const reply = envelope(route, { warnings: z.array(z.string()) });

const LIST = endpoint({ scope: "admin", summary: "List the routes", reply: envelope(z.array(route)) });
const SHOW = endpoint({ scope: "admin", summary: "Show a table's route", reply });
const PUT = endpoint({
  scope: "admin",
  summary: "Make a table that the model lacks queryable, or ignore it",
  query: waitParameter,
  body: declaration,
  reply,
});
const REMOVE = endpoint({ scope: "admin", summary: "Remove a route and its tables", reply: deletion });

export function routeRoutes(routing: Routing): Hono {
  const shown = (table: string, warnings: readonly string[] = []): object => {
    const runner = routing.require(table);
    return {
      data: describe(table, runner),
      meta: { warnings: [...warnings, ...(runner?.generation?.warnings ?? [])] },
    };
  };
  return new Hono()
    .get("/v1/routes", LIST, (context) =>
      context.json({
        data: Array.from(routing.routes, ([table, runner]) => describe(table, runner)),
        meta: {},
      }),
    )
    .get("/v1/routes/:table", SHOW, (context) => context.json(shown(context.req.param("table"))))
    .put("/v1/routes/:table", PUT, limitedTo(BODY_BYTES_MAX, "A route"), async (context) => {
      const table = context.req.param("table");
      const waits = wantsToWait(context);
      const warnings = await routing.put(table, await context.req.json().catch(() => null));
      const runner = routing.require(table);
      if (runner) routing.requireRunning(runner.route.declaration.cube);
      if (waits) await runner?.generation?.settled();
      return context.json(shown(table, warnings));
    })
    .delete("/v1/routes/:table", REMOVE, async (context) => {
      const table = context.req.param("table");
      await routing.remove(table);
      return context.json({ data: { table, deleted: true }, meta: {} });
    })
    .onError((error) => {
      throw error instanceof RouteError
        ? new ApiError(STATUSES[error.code], error.code, error.message)
        : error;
    });
}

export function routeStatus(runner: RouteRunner | null): z.output<typeof statusSchema> {
  if (!runner) return { state: "ignored" };
  const { generation, failure } = runner;
  if (!generation) return failure === null ? { state: "starting" } : { state: "stopped", error: failure };
  return {
    state: generation.isFilling ? "filling" : "live",
    lag_seconds: generation.lagMs / 1000,
    lag_records: generation.lagRecords,
    databases: generation.pipeline.routes.databases,
  };
}

/** In the form that PUT takes. */
function describe(table: string, runner: RouteRunner | null): object {
  const status = routeStatus(runner);
  if (!runner) return { table, kind: "ignore", status };
  const { kind, cube, source, database, key, time, columns } = runner.route.declaration;
  const brief = Object.entries(columns).map(([name, { type, from }]) => {
    const fields = from.length === 1 ? from[0] : from;
    return [name, fields === name ? type : { type, from: fields }];
  });
  return { table, kind, cube, source, database, key, time, columns: Object.fromEntries(brief), status };
}
