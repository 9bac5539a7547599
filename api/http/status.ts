import { Hono } from "hono";
import { z } from "zod";
import type { Tally } from "../../modules/layering/mod.ts";
import { CHECK_RESULT } from "../../modules/quality/mod.ts";
import { LetterBox, type Warehouse } from "../../modules/runtime/mod.ts";
import type { Extension } from "../wiring/extension.ts";
import { endpoint } from "./endpoint.ts";
import { rebuildSchema } from "./rebuild.ts";

const counts = z.record(z.string(), z.number());

/** Extensions add fields of their own. */
const STATUS = z.looseObject({
  ready: z.boolean(),
  lag_seconds: z.number(),
  lag_records: z.number(),
  watermarks: z.record(z.string(), z.string()),
  waiting_join_rows: counts,
  pending_repairs: z.number(),
  dead_letters: z.number().nullable().describe("Null while the sink is down"),
  batches: z.number(),
  databases: z.array(z.string()).readonly(),
  received: counts,
  skipped: counts,
  unknown_tables: counts,
  other_databases: counts,
  tables: z.record(z.string(), z.object({ rows_written: z.number(), written_at: z.string().nullable() })),
  checks: z.array(CHECK_RESULT).optional(),
  disk: z.object({ size_bytes: z.number(), free_bytes: z.number(), reserve_bytes: z.number() }).optional(),
  routes: z.record(z.string(), z.looseObject({ state: z.string() })).optional(),
  mysql: z.looseObject({ behind_bytes: z.number().nullable() }).optional(),
  outdated: z.boolean().optional(),
  rebuild: rebuildSchema.optional(),
  group: z
    .object({
      processes: z.number(),
      owners: z.array(z.string()).describe("The host of each shard"),
      own_shards: z.array(z.number()),
    })
    .optional(),
  servers: z.array(
    z.object({
      server: z.string(),
      address: z.string(),
      state: z.enum(["up", "down", "full"]),
      since: z.string().optional(),
      error: z.string().optional(),
    }),
  ),
});

export type Status = z.infer<typeof STATUS>;

/** A sink that hangs must not keep the status from saying so. */
const COUNT_PATIENCE_MS = 2000;

export async function statusOf(warehouse: Warehouse, extensions: readonly Extension[] = []): Promise<Status> {
  const { runner, pipeline, parts, generations, followers } = warehouse;
  const { statistics } = pipeline;
  const countsOf = (tally: Tally): Record<string, number> => {
    const all = generations.flatMap((own) => Object.entries(own.pipeline.statistics.counts(tally)));
    const sums = Map.groupBy(all, ([name]) => name).entries();
    return Object.fromEntries(
      sums.map(([name, own]) => [name, own.reduce((sum, [, count]) => sum + count, 0)]),
    );
  };
  const unrouted = Object.entries(statistics.counts("unknown_tables")).filter(
    ([name]) => !followers?.cover(name.replace(/.*\./s, "")),
  );
  const [health, deadLetters, added] = await Promise.all([
    parts.links.health(),
    new LetterBox(generations).count(AbortSignal.timeout(COUNT_PATIENCE_MS)).catch(() => null),
    Promise.all(extensions.map((extension) => extension.status?.())),
  ]);
  const watermarks = Object.entries(statistics.watermarks).map(([source, timeMs]) => [
    source,
    parts.zone.format(timeMs),
  ]);
  const tables = generations.flatMap((own) =>
    own.parts.model.tables.map(({ name }) => {
      const written = own.pipeline.statistics.writtenTo(name);
      return [
        name,
        { rows_written: written?.rows ?? 0, written_at: written ? parts.zone.format(written.lastMs) : null },
      ];
    }),
  );
  const status: Status = {
    ready: warehouse.isReady,
    lag_seconds: Math.max(...generations.map(({ lagMs }) => lagMs)) / 1000,
    lag_records: Math.max(...generations.map(({ lagRecords }) => lagRecords)),
    watermarks: Object.fromEntries(watermarks),
    waiting_join_rows: pipeline.waitingRows,
    pending_repairs: pipeline.repairs.pending,
    dead_letters: deadLetters,
    batches: runner.batches,
    databases: pipeline.routes.databases,
    received: countsOf("received"),
    skipped: statistics.counts("skipped"),
    unknown_tables: Object.fromEntries(unrouted),
    other_databases: countsOf("other_databases"),
    tables: Object.fromEntries(tables),
    servers: health.map(({ server, address, outage }) => ({
      server,
      address,
      state: outage?.kind ?? "up",
      ...(outage && { since: parts.zone.format(outage.sinceMs), error: outage.message }),
    })),
  };
  return Object.assign(status, ...added);
}

export function statusRoutes(warehouse: Warehouse, extensions: readonly Extension[]): Hono {
  return new Hono().get(
    "/status",
    endpoint({ scope: "read", summary: "Lag, counts, servers and quality checks", reply: STATUS }),
    async (context) => context.json(await statusOf(warehouse, extensions)),
  );
}
