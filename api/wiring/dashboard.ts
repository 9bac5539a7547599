import type { MiddlewareHandler } from "hono";
import { fileRoutes } from "../dashboard/files.ts";
import { Live } from "../dashboard/live.ts";
import { loadMeter } from "../dashboard/load.ts";
import { Topics } from "../dashboard/topics.ts";
import type { OpenExtension } from "./extension.ts";

/** With no new record or edit an answer can still change: `today` moves on, or a server goes down. */
const EXPIRY_MS = { status: 2000, answer: 60_000 };

export const openDashboard: OpenExtension = async ({ warehouse }) => {
  let edits = 0;
  const countEdits: MiddlewareHandler = async ({ req }, next) => {
    await next();
    if (req.method === "PUT" || req.method === "DELETE") edits++;
  };
  const topics = new Topics({
    versionOf: (path) =>
      JSON.stringify([
        Math.floor(Date.now() / (path.startsWith("/v1/status") ? EXPIRY_MS.status : EXPIRY_MS.answer)),
        edits,
        warehouse.generations.map(({ runner }) => [runner.batches, runner.settledAt]),
      ]),
    load: loadMeter(warehouse),
  });
  const live = new Live(topics);
  return {
    earlyRoutes: fileRoutes().use("/v1/*", countEdits),
    routes: live.routes,
    drain: () => live.endStreams(),
    async close() {
      live.endStreams();
      topics.close();
    },
  };
};
