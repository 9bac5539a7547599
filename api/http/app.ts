import { setTimeout } from "node:timers/promises";
import { Hono, type MiddlewareHandler } from "hono";
import type { Logger } from "pino";
import { z } from "zod";
import type { Warehouse } from "../../modules/runtime/mod.ts";
import type { Extension } from "../wiring/extension.ts";
import { Gate } from "./access/gate.ts";
import { tokenRoutes } from "./access/token-routes.ts";
import type { Tokens } from "./access/tokens.ts";
import { askRoutes } from "./ask.ts";
import { cubeErrors, cubeRoutes } from "./cube/routes.ts";
import { deadLetterRoutes } from "./dead-letters.ts";
import { directoryRoutes, notFoundIn } from "./directory.ts";
import { endpoint } from "./endpoint.ts";
import { ApiError, errorReplier } from "./errors.ts";
import { ingestRoutes } from "./ingest.ts";
import { Metrics } from "./metrics.ts";
import { referenceRoutes } from "./openapi/reference.ts";
import { sqlRoutes } from "./sql.ts";
import { statusRoutes } from "./status.ts";

export interface AppParts {
  readonly warehouse: Warehouse;
  readonly tokens: Tokens;
  /** The names of the routes that need no token. */
  readonly open?: readonly string[];
  readonly logger: Logger;
  readonly extensions?: readonly Extension[];
}

/** Recovery usually takes less, so a request that comes during it just waits. */
const READY_PATIENCE_MS = 10_000;

const health = (summary: string, status: string): MiddlewareHandler =>
  endpoint({ scope: "public", summary, reply: z.object({ status: z.literal(status) }) });
const METRICS = endpoint({
  scope: "read",
  opensAs: "metrics",
  summary: "Give the status in Prometheus's format",
  produces: ["text/plain"],
});

export function createApp({ warehouse, tokens, open = [], logger, extensions = [] }: AppParts): Hono {
  const added = (kind: "earlyRoutes" | "routes"): Hono =>
    extensions.reduce((all, { [kind]: routes }) => (routes ? all.route("/", routes) : all), new Hono());
  const metrics = new Metrics(warehouse, extensions);
  const notReady = new ApiError(503, "not_ready", "Freshet is catching up with its log: try again shortly");
  const whenReady: MiddlewareHandler = async (_context, next) => {
    if (!warehouse.isReady)
      await Promise.race([warehouse.ready, setTimeout(READY_PATIENCE_MS, null, { ref: false })]);
    if (!warehouse.isReady) throw notReady;
    await next();
  };

  const app = new Hono();
  return app
    .get("/healthz", health("Answer while the process lives", "ok"), (context) =>
      context.json({ status: "ok" }),
    )
    .get("/readyz", health("Answer once records can be sent and queried", "ready"), (context) =>
      warehouse.isReady ? context.json({ status: "ready" }) : Promise.reject(notReady),
    )
    .use(metrics.timeRequests)
    .use("/cubejs-api/*", cubeErrors)
    .use(new Gate(app, tokens, open).guard)
    .route("/", added("earlyRoutes"))
    .route("/", directoryRoutes(app, warehouse))
    .route("/", referenceRoutes(app, open))
    .get("/metrics", METRICS, (context) => metrics.scrape(context))
    .route("/v1", statusRoutes(warehouse, extensions))
    .route("/v1", tokenRoutes(tokens, warehouse))
    .use(whenReady)
    .route("/", added("routes"))
    .route("/v1/dead-letters", deadLetterRoutes(warehouse))
    .route("/v1/ingest", ingestRoutes(warehouse))
    .route("/v1", askRoutes(warehouse, extensions))
    .route("/v1", sqlRoutes(warehouse, extensions))
    .route("/cubejs-api/v1", cubeRoutes(warehouse, extensions))
    .notFound(notFoundIn(app))
    .onError(errorReplier(logger));
}
