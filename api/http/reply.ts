import type { Context } from "hono";
import { fullNameOf } from "../../modules/model/mod.ts";
import { type Answer, csv, jsonRows } from "../../modules/query/mod.ts";
import type { Warehouse } from "../../modules/runtime/mod.ts";
import type { Extension } from "../wiring/extension.ts";
import { ApiError } from "./errors.ts";

const FORMATS = ["json", "csv", "ndjson"];

/** Answers in the format asked for, and says how fresh and how complete the answer is. */
export async function reply(
  context: Context,
  warehouse: Warehouse,
  ask: () => Promise<Answer>,
  extensions: readonly Extension[] = [],
): Promise<Response> {
  const format = context.req.query("format") || "json";
  if (!FORMATS.includes(format))
    throw new ApiError(400, "invalid_parameter", `format must be one of ${FORMATS.join(", ")}`);
  // Taken first, since the answer may miss whatever was under way by then.
  const standings = warehouse.generations.map((generation) => ({
    tables: generation.parts.model.sourceTables.map(fullNameOf),
    lagMs: generation.lagMs,
    received: generation.pipeline.statistics.counts("received"),
    warnings: generation.warnings,
  }));
  const allArrears = extensions.flatMap((extension) => extension.arrears?.() ?? []);
  const answer = await ask();
  const arrears = allArrears.filter(({ origin }) => answer.origins.includes(origin));
  const standingOf = (origin: string): (typeof standings)[number] | undefined =>
    standings.find(({ tables }) => tables.includes(origin)) ?? standings[0];
  const used =
    answer.origins.length > 0
      ? [...new Set(answer.origins.flatMap((origin) => standingOf(origin) ?? []))]
      : standings;
  const lagSeconds = Math.max(...[...used, ...arrears].map(({ lagMs }) => lagMs)) / 1000;
  const warnings = answer.origins
    .filter((origin) => !Object.hasOwn(standingOf(origin)?.received ?? {}, origin))
    .map((origin) => `${origin.replace(/.*\//, "")} has never been received, so it counts as empty`);
  if (answer.origins.length > 0) warnings.push(...used.flatMap((standing) => standing.warnings));
  warnings.push(...new Set(arrears.map(({ warning }) => warning)));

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
