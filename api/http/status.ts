import { Hono } from "hono";
import { z } from "zod";
import { ALWAYS, type Condition, type Plan, parseWith, wholeTable } from "../../modules/query/mod.ts";
import { DEAD_LETTERS, type Warehouse } from "../../modules/runtime/mod.ts";
import { reply } from "./reply.ts";

export interface Status {
  readonly ready: boolean;
  readonly lag_seconds: number;
  readonly lag_records: number;
  readonly watermarks: Record<string, string>;
  readonly waiting_join_rows: Record<string, number>;
  readonly pending_repairs: number;
  readonly dead_letters: number;
  readonly batches: number;
  readonly databases: readonly string[];
  readonly received: Record<string, number>;
  readonly skipped: Record<string, number>;
  readonly unknown_tables: Record<string, number>;
  readonly other_databases: Record<string, number>;
}

export async function statusOf(warehouse: Warehouse): Promise<Status> {
  const { runner, pipeline, parts } = warehouse;
  const { statistics } = pipeline;
  const watermarks = Object.entries(statistics.watermarks).map(([source, timeMs]) => [
    source,
    parts.zone.format(timeMs),
  ]);
  return {
    ready: warehouse.isReady,
    lag_seconds: runner.lagMs / 1000,
    lag_records: await warehouse.lagRecords(),
    watermarks: Object.fromEntries(watermarks),
    waiting_join_rows: pipeline.waitingRows,
    pending_repairs: pipeline.repairs.pending,
    dead_letters: await parts.sink.count(wholeTable(DEAD_LETTERS, parts.zone)),
    batches: runner.batches,
    databases: pipeline.routes.databases,
    received: statistics.counts("received"),
    skipped: statistics.counts("skipped"),
    unknown_tables: statistics.counts("unknown_tables"),
    other_databases: statistics.counts("other_databases"),
  };
}

const deadLetterParams = z.strictObject({
  source: z.string().optional(),
  limit: z.coerce.number().int().min(0).max(1000).default(100),
  offset: z.coerce.number().int().min(0).default(0),
  format: z.string().optional(),
});

export function statusRoutes(warehouse: Warehouse): Hono {
  const { sink, zone } = warehouse.parts;
  return new Hono()
    .get("/status", async (context) => context.json(await statusOf(warehouse)))
    .get("/dead-letters", (context) => {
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
