import { Hono } from "hono";
import { z } from "zod";
import {
  BUS_MATRIX,
  busMatrixOf,
  cubesOf,
  domainOf,
  LAYERS,
  LINEAGE,
  layerOf,
  lineageOf,
} from "../../modules/catalog/mod.ts";
import { originsOf, type TableSpec } from "../../modules/model/mod.ts";
import { newestIn, wholeTable, withDeadline } from "../../modules/query/mod.ts";
import type { Generation, Warehouse } from "../../modules/runtime/mod.ts";
import { endpoint } from "./endpoint.ts";

const SIZE = z.object({
  rows: z.number().nullable().describe("Null for a table that a rebuild has yet to make"),
  bytes: z.number().nullable().describe("On disk. An estimate on DuckDB, whose tables share one file"),
  newest: z.string().nullable().describe("The greatest time of its rows that is not in the future"),
});

const TABLE = SIZE.extend({
  name: z.string(),
  layer: z.enum(LAYERS),
  domain: z.string(),
  grain: z.string(),
  key: z.array(z.string()).readonly(),
  time: z.string().nullable(),
  retained_since: z.string().nullable().describe("Earlier rows have expired. Null if none does"),
  routed: z.boolean(),
  columns: z.array(
    z.object({
      name: z.string(),
      type: z.string(),
      scale: z.number().optional(),
      origins: z.array(z.string()),
    }),
  ),
  written_at: z.string().nullable(),
  lag_seconds: z.number(),
});

const CATALOG = z.object({
  tables: z.array(TABLE),
  lineage: LINEAGE,
  bus_matrix: BUS_MATRIX,
  outdated: z.literal(true).optional().describe("Sizes are those of tables that another model built"),
});

/** A sender's clock may be this far ahead. */
const SKEW_MS = 60_000;

export function catalogRoutes(warehouse: Warehouse): Hono {
  const { model, zone } = warehouse.parts;
  let reports: Promise<(readonly [path: string, cubes: string[]])[]> | undefined;
  const described = {
    scope: "read",
    summary: "Describe the tables, their lineage and the bus matrix",
    reply: CATALOG,
  } as const;
  return new Hono().get("/v1/catalog", endpoint(described), async (context) => {
    const { generations } = warehouse;
    const tables: z.infer<typeof TABLE>[] = [];
    // One at a time, so that other queries are not kept waiting.
    for (const own of generations) {
      for (const table of own.parts.model.tables)
        tables.push({
          ...describe(table, own),
          routed: own !== warehouse,
          ...(await withDeadline(context.req.raw.signal, (signal) => sizeOf(table, own, signal))),
        });
    }
    const models = generations.map(({ parts }) => parts.model);
    reports ??= Promise.all(
      model.reports.map(async (report) => [report.path, await cubesOf(report, model, zone)] as const),
    );
    return context.json({
      tables: tables.sort(
        (a, b) => LAYERS.indexOf(a.layer) - LAYERS.indexOf(b.layer) || (a.name < b.name ? -1 : 1),
      ),
      lineage: lineageOf(models, new Map(await reports)),
      bus_matrix: busMatrixOf(models),
      ...(warehouse.isOutdated && { outdated: true }),
    } satisfies z.infer<typeof CATALOG>);
  });
}

function describe(
  table: TableSpec,
  { parts, pipeline, lagMs }: Generation,
): Omit<z.infer<typeof TABLE>, "routed" | keyof typeof SIZE.shape> {
  const { name, grain, key, time } = table;
  const horizonMs = pipeline.horizons.of(name);
  const written = pipeline.statistics.writtenTo(name);
  const columns = Object.entries(table.columns).map(([column, { kind, scale }]) => ({
    name: column,
    type: kind,
    scale,
    origins: originsOf(table, [column]),
  }));
  return {
    name,
    layer: layerOf(table, parts.model),
    domain: domainOf(table),
    grain,
    key,
    time,
    retained_since: horizonMs === -Infinity ? null : parts.zone.format(horizonMs),
    columns,
    written_at: written ? parts.zone.format(written.lastMs) : null,
    lag_seconds: lagMs / 1000,
  };
}

async function sizeOf(
  table: TableSpec,
  { parts, reader }: Generation,
  signal: AbortSignal,
): Promise<z.infer<typeof SIZE>> {
  const { sink, zone, now } = parts;
  const whole = wholeTable(table, zone);
  try {
    const [rows, bytes, newestMs] = await Promise.all([
      reader.count({ ...whole, fields: whole.fields.slice(0, 1) }, signal),
      sink.bytesOf(table),
      newestIn({ query: (plan) => reader.query(plan, signal) }, table, zone, now() + SKEW_MS),
    ]);
    return { rows, bytes, newest: newestMs === null ? null : zone.format(newestMs) };
  } catch (error) {
    if ((error as { code?: string }).code !== "outdated") throw error;
    return { rows: null, bytes: null, newest: null };
  }
}
