import { Hono } from "hono";
import { wholeTable } from "../../modules/query/mod.ts";
import { DEAD_LETTERS, type Warehouse } from "../../modules/runtime/mod.ts";
import type { Extension } from "../wiring/extension.ts";

export interface Status {
  readonly ready: boolean;
  readonly lag_seconds: number;
  readonly lag_records: number;
  readonly watermarks: Record<string, string>;
  readonly waiting_join_rows: Record<string, number>;
  readonly pending_repairs: number;
  /** Null while the sink is down. */
  readonly dead_letters: number | null;
  readonly batches: number;
  readonly databases: readonly string[];
  readonly received: Record<string, number>;
  readonly skipped: Record<string, number>;
  readonly unknown_tables: Record<string, number>;
  readonly other_databases: Record<string, number>;
  readonly servers: readonly ServerStatus[];
}

interface ServerStatus {
  readonly server: string;
  readonly address: string;
  readonly state: "up" | "down" | "full";
  readonly since?: string;
  readonly error?: string;
}

/** A sink that hangs must not keep the status from saying so. */
const COUNT_PATIENCE_MS = 2000;

export async function statusOf(warehouse: Warehouse): Promise<Status> {
  const { runner, pipeline, parts } = warehouse;
  const { statistics } = pipeline;
  const [health, deadLetters] = await Promise.all([
    parts.links.health(),
    parts.sink
      .count(wholeTable(DEAD_LETTERS, parts.zone), AbortSignal.timeout(COUNT_PATIENCE_MS))
      .catch(() => null),
  ]);
  const watermarks = Object.entries(statistics.watermarks).map(([source, timeMs]) => [
    source,
    parts.zone.format(timeMs),
  ]);
  return {
    ready: warehouse.isReady,
    lag_seconds: runner.lagMs / 1000,
    lag_records: warehouse.lagRecords,
    watermarks: Object.fromEntries(watermarks),
    waiting_join_rows: pipeline.waitingRows,
    pending_repairs: pipeline.repairs.pending,
    dead_letters: deadLetters,
    batches: runner.batches,
    databases: pipeline.routes.databases,
    received: statistics.counts("received"),
    skipped: statistics.counts("skipped"),
    unknown_tables: statistics.counts("unknown_tables"),
    other_databases: statistics.counts("other_databases"),
    servers: health.map(({ server, address, outage }) => ({
      server,
      address,
      state: outage?.kind ?? "up",
      ...(outage && { since: parts.zone.format(outage.sinceMs), error: outage.message }),
    })),
  };
}

export function statusRoutes(warehouse: Warehouse, extensions: readonly Extension[]): Hono {
  return new Hono().get("/status", async (context) => {
    const added = await Promise.all(extensions.map((extension) => extension.status?.()));
    return context.json(Object.assign(await statusOf(warehouse), ...added));
  });
}
