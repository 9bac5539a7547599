import type { Context } from "hono";
import { z } from "zod";
import { type Answer, jsonRows } from "../../modules/query/mod.ts";
import type { Warehouse } from "../../modules/runtime/mod.ts";
import type { Extension } from "../wiring/extension.ts";
import { formatParameter, lineFormatOf } from "./formats.ts";
import { freshnessNow, freshnessSchema, setFreshnessHeaders } from "./freshness.ts";

/** What the `endpoint` of a route that uses `reply` has in common with all such. */
export const ANSWERS = {
  query: formatParameter,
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
  const format = lineFormatOf(context);
  const freshnessOf = freshnessNow(warehouse, extensions);
  const answer = await ask();
  const freshness = freshnessOf(answer.origins);
  setFreshnessHeaders(context, freshness);
  if (format) return context.body(format.header(answer.columns) + format.lines(answer), 200, format.headers);
  const data = jsonRows(answer);
  return context.json({ data, meta: { ...answer.meta, timezone: answer.zone.timezone, ...freshness } });
}
