import { setTimeout } from "node:timers/promises";
import { Hono, type MiddlewareHandler } from "hono";
import type { Logger } from "pino";
import { suggest } from "../../modules/query/mod.ts";
import type { Warehouse } from "../../modules/runtime/mod.ts";
import type { Extension } from "../wiring/extension.ts";
import { requireLocal, requireToken } from "./access.ts";
import { askRoutes } from "./ask.ts";
import { DEAD_LETTER_ENDPOINTS, deadLetterRoutes } from "./dead-letters.ts";
import { ApiError, errorReply } from "./errors.ts";
import { ingestRoutes } from "./ingest.ts";
import { Metrics } from "./metrics.ts";
import { statusRoutes } from "./status.ts";

export interface AppParts {
  readonly warehouse: Warehouse;
  /** With none, only this machine's own programs are let in. */
  readonly tokens: readonly string[];
  readonly logger: Logger;
  readonly extensions?: readonly Extension[];
}

/** Recovery usually takes less, so a request that comes during it just waits. */
const READY_PATIENCE_MS = 10_000;

const ENDPOINTS = [
  "POST /v1/ingest/{source}",
  "POST /v1/ingest/{source}/{table}",
  "POST /v1/query",
  "GET /v1/bi/{report}",
  "GET /v1/meta",
  "GET /v1/status",
  ...DEAD_LETTER_ENDPOINTS,
  "GET /metrics",
  "GET /healthz",
  "GET /readyz",
];

export function createApp({ warehouse, tokens, logger, extensions = [] }: AppParts): Hono {
  const endpoints = [...ENDPOINTS, ...extensions.flatMap((extension) => extension.endpoints ?? [])];
  const added = extensions.reduce((all, { routes }) => (routes ? all.route("/", routes) : all), new Hono());
  const metrics = new Metrics(warehouse);
  const notReady = new ApiError(503, "not_ready", "Freshet is catching up with its log: try again shortly");
  const whenReady: MiddlewareHandler = async (_context, next) => {
    if (!warehouse.isReady)
      await Promise.race([warehouse.ready, setTimeout(READY_PATIENCE_MS, null, { ref: false })]);
    if (!warehouse.isReady) throw notReady;
    await next();
  };

  return new Hono()
    .get("/healthz", (context) => context.json({ status: "ok" }))
    .get("/readyz", (context) =>
      warehouse.isReady ? context.json({ status: "ready" }) : Promise.reject(notReady),
    )
    .use(metrics.timeRequests)
    .use(tokens.length > 0 ? requireToken(tokens) : requireLocal)
    .get("/", (context) => {
      const reports = warehouse.parts.model.reports.map(({ path }) => `/v1/bi/${path}`);
      return context.json({ name: "Freshet", endpoints, reports });
    })
    .get("/metrics", (context) => metrics.scrape(context))
    .route("/v1", statusRoutes(warehouse, extensions))
    .use(whenReady)
    .route("/", added)
    .route("/v1/dead-letters", deadLetterRoutes(warehouse))
    .route("/v1/ingest", ingestRoutes(warehouse))
    .route("/v1", askRoutes(warehouse, extensions))
    .notFound(({ req }) => {
      const asked = `${req.method} ${req.path}`;
      const message = `There is no ${asked}. ${suggest(asked, endpoints)}`;
      throw endpoints.some((known) => known.endsWith(` ${req.path}`))
        ? new ApiError(405, "method_not_allowed", message)
        : new ApiError(404, "not_found", message);
    })
    .onError((error, context) => errorReply(error, context, logger));
}
