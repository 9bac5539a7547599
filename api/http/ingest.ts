import type { Buffer } from "node:buffer";
import { type Context, Hono } from "hono";
import { z } from "zod";
import type { Arrival, Layout, Slices } from "../../modules/ingestion/mod.ts";
import { layoutOf, readingOptions, slicesOfBody, undeclaredLayout } from "../../modules/ingestion/mod.ts";
import type { SourceSpec } from "../../modules/model/mod.ts";
import { parseWith, spanOf, suggest } from "../../modules/query/mod.ts";
import type { Warehouse } from "../../modules/runtime/mod.ts";
import { type Endpoint, endpoint } from "./endpoint.ts";
import { ApiError } from "./errors.ts";
import { waitParameter, wantsToWait } from "./requests.ts";
import { count, failure } from "./schemas.ts";

export const receiptSchema = z.object({
  accepted: count,
  rejected: count,
  errors: z.array(z.object({ line: count, reason: z.string() })).describe("The first of the rejections"),
  warnings: z.array(z.string()).optional(),
});

export const asOfParameter = z.object({
  as_of: z.string().optional().describe("When bare rows were read, such as 2020-12-04T23:00:00"),
});

const record = z.looseObject({});

/** What is true of every route that calls `ingest`. */
export const INGESTING = {
  scope: "ingest",
  reply: receiptSchema,
  failure: receiptSchema.extend({ error: failure }),
} satisfies Partial<Endpoint>;

const SENDING: Endpoint = {
  ...INGESTING,
  summary: "Send events or database changes",
  query: waitParameter,
  body: z.union([record, z.array(record)]),
  consumes: ["application/x-ndjson"],
};
const SEND_ROWS = endpoint({
  ...SENDING,
  summary: "Send bare rows of one table, as a snapshot",
  query: z.object({ ...waitParameter.shape, ...asOfParameter.shape, ...readingOptions.shape }),
  consumes: ["application/x-ndjson", "text/csv"],
});

export function ingestRoutes(warehouse: Warehouse): Hono {
  const take = (context: Context): Promise<Response> => {
    const arrival = arrivalOf(context, warehouse);
    const options = parseWith(readingOptions, context.req.query(), "invalid_parameter", []);
    const layout = layoutFor(arrival, warehouse);
    return ingest(context, warehouse, arrival, (body) => slicesOfBody(body, layout, options));
  };
  return new Hono().post("/:source", endpoint(SENDING), take).post("/:source/:table", SEND_ROWS, take);
}

/** Takes a request's records, waits if it asks for that, and replies with the receipt. */
export async function ingest(
  context: Context,
  warehouse: Warehouse,
  arrival: Arrival,
  cut: (body: Buffer) => Slices,
): Promise<Response> {
  const waits = wantsToWait(context);
  const { usable, ...receipt } = await warehouse.intake.take(arrival, context.req.raw, cut);
  if (waits) await warehouse.settled();
  if (usable > 0 || receipt.rejected === 0)
    return context.json({ ...receipt, ...warningsFor(arrival, warehouse) });
  const message = `No record could be used. ${receipt.errors[0]?.reason}`;
  return context.json({ error: { code: "no_usable_records", message }, ...receipt }, 400);
}

/** From the path's `source` and `table`, and the parameter `as_of`. */
export function arrivalOf({ req }: Context, warehouse: Warehouse): Arrival {
  const { source: name = "", table } = req.param() as Record<string, string | undefined>;
  const source = sourceNamed(name, warehouse);
  const receivedMs = warehouse.parts.now();
  const asOf = req.query("as_of");
  if (table === undefined) {
    if (asOf === undefined) return { source: name, receivedMs, snapshot: null };
    throw new ApiError(
      400,
      "invalid_parameter",
      `as_of dates bare rows: send them to /v1/ingest/${name}/{table}`,
    );
  }
  if (source.kind === "events")
    throw new ApiError(404, "unknown_table", `${name} has no tables: send to /v1/ingest/${name}`);
  const asOfMs =
    asOf === undefined || asOf === "now" ? receivedMs : spanOf(asOf, warehouse.parts.zone)?.fromMs;
  if (asOfMs !== undefined) return { source: name, receivedMs, snapshot: { table, asOfMs } };
  throw new ApiError(
    400,
    "invalid_parameter",
    `as_of must be a time such as 2020-12-04T23:00:00, got "${asOf}"`,
  );
}

function sourceNamed(name: string, { parts }: Warehouse): SourceSpec {
  const source = parts.model.sources.find((known) => known.name === name);
  if (source) return source;
  const names = parts.model.sources.map((known) => known.name);
  throw new ApiError(404, "unknown_source", `There is no source ${name}. ${suggest(name, names)}`);
}

function layoutFor({ source, snapshot }: Arrival, warehouse: Warehouse): Layout | null {
  if (!snapshot) return null;
  const spec = warehouse.sourceTables.find(
    (table) => table.source.name === source && table.name === snapshot.table,
  );
  return spec ? layoutOf(spec) : undeclaredLayout(sourceNamed(source, warehouse), snapshot.table);
}

/** Rows of an unknown table are kept in the log, but a sender who typed the name should hear of it. */
export function warningsFor({ source, snapshot }: Arrival, warehouse: Warehouse): { warnings?: string[] } {
  if (warehouse.isOutdated) return { warnings: [...warehouse.warnings] };
  if (!snapshot) return {};
  const tables = warehouse.sourceTables.flatMap((table) => (table.source.name === source ? table.name : []));
  if (tables.includes(snapshot.table)) return {};
  return {
    warnings: [
      `The model has no table ${snapshot.table}, so no query shows these rows until it has a route. ${suggest(snapshot.table, tables)}`,
    ],
  };
}
