import { Hono } from "hono";
import type { Tally } from "../../modules/layering/mod.ts";
import { LetterBox, type Warehouse } from "../../modules/runtime/mod.ts";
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
  const [health, deadLetters] = await Promise.all([
    parts.links.health(),
    new LetterBox(generations).count(AbortSignal.timeout(COUNT_PATIENCE_MS)).catch(() => null),
  ]);
  const watermarks = Object.entries(statistics.watermarks).map(([source, timeMs]) => [
    source,
    parts.zone.format(timeMs),
  ]);
  return {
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
