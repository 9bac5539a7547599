import { Hono } from "hono";
import { z } from "zod";
import { parseWith } from "../../modules/query/mod.ts";
import { RebuildRefused, type Rebuilds } from "../../modules/rebuild/mod.ts";
import { endpoint } from "./endpoint.ts";
import { ApiError } from "./errors.ts";
import { count, envelope } from "./schemas.ts";

export const rebuildSchema = z.object({
  state: z.enum(["idle", "needed", "running", "failed"]),
  changes: z.array(z.string()).describe("Since the tables that answer were built"),
  records_done: count,
  records_total: count,
  error: z.string().nullable(),
});

const parameters = z.strictObject({
  mode: z
    .enum(["whole", "partial", "keep-rows"])
    .default("whole")
    .describe("partial builds from what retention has left. keep-rows takes the stored rows as they are"),
  fingerprint: z.string().optional().describe("Refuses unless this is the running model's"),
  sink: z.string().optional().describe("Refuses unless the server was started with this FRESHET_SINK"),
});

const SHOW = endpoint({
  scope: "admin",
  summary: "Show how far a rebuild is",
  reply: envelope(rebuildSchema),
});
const START = endpoint({
  scope: "admin",
  summary: "Rebuild the tables from the log, or join the rebuild under way",
  query: parameters,
  statuses: [202],
  reply: envelope(rebuildSchema),
});

export function rebuildRoutes(rebuilds: Rebuilds): Hono {
  return new Hono()
    .get("/v1/rebuild", SHOW, (context) => context.json({ data: rebuilds.status, meta: {} }))
    .post("/v1/rebuild", START, async (context) => {
      const { mode, ...expected } = parseWith(parameters, context.req.query(), "invalid_parameter", []);
      try {
        rebuilds.requireWanted(expected);
        if (mode === "keep-rows") await rebuilds.keepRows();
        else rebuilds.ask(mode === "partial");
      } catch (error) {
        throw error instanceof RebuildRefused ? new ApiError(409, "rebuild_refused", error.message) : error;
      }
      return context.json({ data: rebuilds.status, meta: {} }, 202);
    });
}
