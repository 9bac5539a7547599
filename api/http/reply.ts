import type { Context } from "hono";
import { type Answer, csv, jsonRows } from "../../modules/query/mod.ts";
import type { Warehouse } from "../../modules/runtime/mod.ts";
import { ApiError } from "./errors.ts";

const FORMATS = ["json", "csv", "ndjson"];

/** Answers in the format asked for, and says how fresh and how complete the answer is. */
export async function reply(
  context: Context,
  warehouse: Warehouse,
  ask: () => Promise<Answer>,
): Promise<Response> {
  const format = context.req.query("format") || "json";
  if (!FORMATS.includes(format))
    throw new ApiError(400, "invalid_parameter", `format must be one of ${FORMATS.join(", ")}`);
  // Taken first, since the answer may miss whatever was under way by then.
  const lagSeconds = warehouse.runner.lagMs / 1000;
  const received = warehouse.pipeline.statistics.counts("received");
  const answer = await ask();
  const warnings = answer.origins
    .filter((origin) => !Object.hasOwn(received, origin))
    .map((origin) => `${origin.replace(/.*\//, "")} has never been received, so it counts as empty`);

  context.header("Cache-Control", "no-store");
  context.header("Freshet-Lag-Seconds", String(lagSeconds));
  if (warnings.length > 0)
    context.header("Freshet-Warnings", warnings.join("; ").replaceAll(/[^ -~]+/g, encodeURIComponent));
  if (format === "csv") return context.body(csv(answer), 200, { "Content-Type": "text/csv; charset=utf-8" });
  const data = jsonRows(answer);
  if (format === "ndjson") {
    const lines = data.map((row) => `${JSON.stringify(row)}\n`).join("");
    return context.body(lines, 200, { "Content-Type": "application/x-ndjson; charset=utf-8" });
  }
  return context.json({
    data,
    meta: { ...answer.meta, timezone: answer.zone.timezone, lag_seconds: lagSeconds, warnings },
  });
}
