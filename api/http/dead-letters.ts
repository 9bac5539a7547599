import { Hono } from "hono";
import { z } from "zod";
import { ALWAYS, type Condition, type Plan, parseWith, wholeTable } from "../../modules/query/mod.ts";
import { DEAD_LETTERS, type Warehouse } from "../../modules/runtime/mod.ts";
import { reply } from "./reply.ts";

const deadLetterParams = z.strictObject({
  source: z.string().optional(),
  limit: z.coerce.number().int().min(0).max(1000).default(100),
  offset: z.coerce.number().int().min(0).default(0),
  format: z.string().optional(),
});

export function deadLetterRoutes(warehouse: Warehouse): Hono {
  const { sink, zone } = warehouse.parts;
  return new Hono().get("/dead-letters", (context) => {
    const keys = Object.keys(deadLetterParams.shape);
    const { source, limit, offset } = parseWith(
      deadLetterParams,
      context.req.query(),
      "invalid_parameter",
      keys,
    );
    const where: Condition = source ? { test: "in", of: "source", values: [source] } : ALWAYS;
    const order = ["received", "line", "id"].map((name) => ({ name, descending: name === "received" }));
    const plan: Plan = { ...wholeTable(DEAD_LETTERS, zone), where, order, limit, offset };
    return reply(context, warehouse, async () => ({
      columns: DEAD_LETTERS.columns,
      rows: await sink.query(plan),
      zone,
      origins: [],
      meta: { total: await sink.count(plan) },
    }));
  });
}
