import type { Context } from "hono";
import { z } from "zod";
import { type Answer, csv, jsonRows } from "../../modules/query/mod.ts";
import type { Warehouse } from "../../modules/runtime/mod.ts";
import type { Extension } from "../wiring/extension.ts";
import { ApiError } from "./errors.ts";
import { freshnessNow, freshnessSchema, setFreshnessHeaders } from "./freshness.ts";

const FORMATS = ["json", "csv", "ndjson"] as const;

/** What the `endpoint` of a route that uses `reply` has in common with all such. */
export const ANSWERS = {
  query: z.object({ format: z.enum(FORMATS).optional() }),
  reply: z.object({
    data: z.array(z.record(z.string(), z.unknown())),
    meta: z.looseObject({ timezone: z.string(), ...freshnessSchema.shape }),
  }),
  produces: ["text/csv", "application/x-ndjson"],
};

/** Answers in the format asked for, and says how fresh and how complete the answer is. */
export async function reply(
  context: Context,
  warehouse: Warehouse,
  ask: () => Promise<Answer>,
  extensions: readonly Extension[] = [],
): Promise<Response> {
  const format = FORMATS.find((known) => known === (context.req.query("format") || "json"));
  if (!format) throw new ApiError(400, "invalid_parameter", `format must be one of ${FORMATS.join(", ")}`);
  const freshnessOf = freshnessNow(warehouse, extensions);
  const answer = await ask();
  const freshness = freshnessOf(answer.origins);
  setFreshnessHeaders(context, freshness);
  if (format === "csv") return context.body(csv(answer), 200, { "Content-Type": "text/csv; charset=utf-8" });
  const data = jsonRows(answer);
  if (format === "ndjson") {
    const lines = data.map((row) => `${JSON.stringify(row)}\n`).join("");
    return context.body(lines, 200, { "Content-Type": "application/x-ndjson; charset=utf-8" });
  }
  return context.json({ data, meta: { ...answer.meta, timezone: answer.zone.timezone, ...freshness } });
}
