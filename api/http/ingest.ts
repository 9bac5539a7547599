import { type Context, Hono } from "hono";
import type { Arrival } from "../../modules/ingestion/mod.ts";
import { spanOf, suggest } from "../../modules/query/mod.ts";
import type { Warehouse } from "../../modules/runtime/mod.ts";
import { ApiError } from "./errors.ts";

export function ingestRoutes(warehouse: Warehouse): Hono {
  return new Hono().post("/:source/:table?", async (context) => {
    const arrival = arrivalOf(context, warehouse);
    const wait = context.req.query("wait");
    if (wait !== undefined && !/^(true|false|1|0|)$/i.test(wait)) {
      throw new ApiError(400, "invalid_parameter", "wait must be true or false");
    }

    const { usable, ...receipt } = await warehouse.intake.take(arrival, context.req.raw);
    if (wait !== undefined && !/^(false|0)$/i.test(wait)) await warehouse.settled();
    if (usable > 0 || receipt.rejected === 0)
      return context.json({ ...receipt, ...warningsFor(arrival, warehouse) });
    const message = `No record could be used. ${receipt.errors[0]?.reason}`;
    return context.json({ error: { code: "no_usable_records", message }, ...receipt }, 400);
  });
}

function arrivalOf({ req }: Context, { parts }: Warehouse): Arrival {
  const { source: name = "", table } = req.param() as Record<string, string | undefined>;
  const source = parts.model.sources.find((known) => known.name === name);
  if (!source) {
    const names = parts.model.sources.map((known) => known.name);
    throw new ApiError(404, "unknown_source", `There is no source ${name}. ${suggest(name, names)}`);
  }
  const receivedMs = parts.now();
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
  const asOfMs = asOf === undefined ? receivedMs : spanOf(asOf, parts.zone)?.fromMs;
  if (asOfMs !== undefined) return { source: name, receivedMs, snapshot: { table, asOfMs } };
  throw new ApiError(
    400,
    "invalid_parameter",
    `as_of must be a time such as 2020-12-04T23:00:00, got "${asOf}"`,
  );
}

/** Rows of an unknown table are kept in the log, but a sender who typed the name should hear of it. */
function warningsFor({ source, snapshot }: Arrival, { parts }: Warehouse): { warnings?: string[] } {
  if (!snapshot) return {};
  const tables = parts.model.sourceTables.flatMap((table) =>
    table.source.name === source ? table.name : [],
  );
  if (tables.includes(snapshot.table)) return {};
  return {
    warnings: [
      `The model has no table ${snapshot.table}, so no query shows these rows. ${suggest(snapshot.table, tables)}`,
    ],
  };
}
