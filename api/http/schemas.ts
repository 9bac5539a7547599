// The shapes that many replies share.
import { z } from "zod";
import type { AnswerType } from "../../modules/model/mod.ts";
import type { Endpoint } from "./endpoint.ts";

export const count = z.int().nonnegative();
export const time = z.iso.datetime({ offset: true });
export const failure = z.object({ code: z.string(), message: z.string() });

/** The two fields of every reply that is not an error. */
export const envelope = (data: z.ZodType, meta: z.ZodRawShape = {}): z.ZodType =>
  z.object({ data, meta: z.object(meta) });

export const deletion = envelope(z.object({ table: z.string(), deleted: z.literal(true) }));

const VALUES: Record<AnswerType["kind"], z.ZodType> = {
  id: z.string(),
  text: z.string(),
  hash: z.string(),
  // Not z.int(), which ends at 2^53, as a sum does not.
  integer: z.number().meta({ type: "integer" }),
  decimal: z.number(),
  flag: z.boolean(),
  time,
  date: z.iso.date(),
  list: z.array(z.string()),
};

export function rowOf(columns: Readonly<Record<string, AnswerType>>): z.ZodObject {
  const fields = Object.entries(columns).map(([name, { kind }]) => [name, VALUES[kind].nullable()]);
  return z.object(Object.fromEntries(fields));
}

export const formatParameter = z.object({ format: z.enum(["json", "csv", "ndjson"]).optional() });

/** What `reply` makes of such rows. */
export function answering(row: z.ZodType): Pick<Endpoint, "reply" | "produces"> {
  const meta = z.looseObject({
    timezone: z.string(),
    lag_seconds: z.number().describe("The age of the oldest acknowledged record that may be missing"),
    warnings: z.array(z.string()),
    outdated: z.literal(true).optional().describe("The rows were built by an earlier model"),
    total: count.optional().describe("The number of rows with no limit"),
  });
  return { reply: z.object({ data: z.array(row), meta }), produces: ["text/csv", "application/x-ndjson"] };
}
