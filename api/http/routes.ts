import { Hono } from "hono";
import { RouteError, type RouteRunner, type Routing } from "../../modules/routing/mod.ts";
import { ApiError } from "./errors.ts";
import { limitedTo, wantsToWait } from "./requests.ts";

const BODY_BYTES_MAX = 2 ** 16;
const STATUSES = { invalid_route: 400, unknown_route: 404, route_conflict: 409 } as const;

export const ROUTE_ENDPOINTS = [
  "GET /v1/routes",
  "GET /v1/routes/{table}",
  "PUT /v1/routes/{table}",
  "DELETE /v1/routes/{table}",
];

export function routeRoutes(routing: Routing): Hono {
  const shown = (table: string, warnings: readonly string[] = []): object => {
    const runner = routing.require(table);
    return {
      data: describe(table, runner),
      meta: { warnings: [...warnings, ...(runner?.generation?.warnings ?? [])] },
    };
  };
  return new Hono()
    .get("/v1/routes", (context) =>
      context.json({
        data: Array.from(routing.routes, ([table, runner]) => describe(table, runner)),
        meta: {},
      }),
    )
    .get("/v1/routes/:table", (context) => context.json(shown(context.req.param("table"))))
    .put("/v1/routes/:table", limitedTo(BODY_BYTES_MAX, "A route"), async (context) => {
      const table = context.req.param("table");
      const waits = wantsToWait(context);
      const warnings = await routing.put(table, await context.req.json().catch(() => null));
      const runner = routing.require(table);
      if (runner) routing.requireRunning(runner.route.declaration.cube);
      if (waits) await runner?.generation?.settled();
      return context.json(shown(table, warnings));
    })
    .delete("/v1/routes/:table", async (context) => {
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

export function routeStatus(runner: RouteRunner | null): object {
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
