// What the API says of its own paths.
import { Hono, type NotFoundHandler } from "hono";
import { z } from "zod";
import { suggest } from "../../modules/query/mod.ts";
import type { Warehouse } from "../../modules/runtime/mod.ts";
import { endpoint, operationsAt, operationsOf } from "./endpoint.ts";
import { ApiError } from "./errors.ts";

const INDEX = endpoint({
  scope: "any",
  summary: "List the endpoints and the reports",
  reply: z.object({ name: z.string(), endpoints: z.array(z.string()), reports: z.array(z.string()) }),
});

const endpointsOf = (app: Hono): string[] => operationsOf(app).map(({ method, path }) => `${method} ${path}`);

export function directoryRoutes(app: Hono, { parts }: Warehouse): Hono {
  return new Hono().get("/v1", INDEX, (context) => {
    const reports = parts.model.reports.map(({ path }) => `/v1/bi/${path}`);
    return context.json({ name: "Freshet", endpoints: endpointsOf(app), reports });
  });
}

export function notFoundIn(app: Hono): NotFoundHandler {
  return ({ req, header }) => {
    const asked = `${req.method} ${req.path}`;
    const allowed = ["GET", "POST", "PUT", "DELETE"].filter(
      (method) => operationsAt(app, method, req.url).length > 0,
    );
    if (allowed.length === 0 || allowed.includes(req.method))
      throw new ApiError(404, "not_found", `There is no ${asked}. ${suggest(asked, endpointsOf(app))}`);
    header("Allow", allowed.join(", "));
    const hint = `Did you mean ${allowed.join(" or ")} ${req.path}?`;
    throw new ApiError(405, "method_not_allowed", `There is no ${asked}. ${hint}`);
  };
}
