// What `freshet import` calls. The command reads the file, so that the server only has to check and log its records.
import { Hono } from "hono";
import { type Catalog, type SnapshotDates, unpackPart } from "../../modules/files/mod.ts";
import { layoutOf, recordsIn, slicesOf } from "../../modules/ingestion/mod.ts";
import type { Warehouse } from "../../modules/runtime/mod.ts";
import { arrivalOf, warningsFor } from "./ingest.ts";

export interface DateReply {
  /** With the zone's offset. */
  readonly as_of: string;
  readonly as_of_ms: number;
  /** The date is that of an earlier import of the same contents. */
  readonly repeat: boolean;
  readonly warnings?: readonly string[];
}

export function importRoutes(warehouse: Warehouse, dates: SnapshotDates): Hono {
  return new Hono()
    .get("/v1/import/catalog", (context) =>
      context.json({
        sources: warehouse.parts.model.sources.map(({ name, kind, secrets }) => ({ name, kind, secrets })),
        tables: warehouse.sourceTables.map(layoutOf),
      } satisfies Catalog),
    )
    .post("/v1/import/dates/:digest{[0-9a-f]+}/:source/:table?", async (context) => {
      const arrival = arrivalOf(context, warehouse);
      const { source, table = "", digest } = context.req.param();
      const isChosen = context.req.query("as_of") !== undefined;
      const asOfMs = arrival.snapshot?.asOfMs ?? arrival.receivedMs;
      const { dateMs, repeat } = await dates.settle(`${source}/${table}/${digest}`, asOfMs, isChosen);
      const reply: DateReply = { as_of: warehouse.parts.zone.format(dateMs), as_of_ms: dateMs, repeat };
      return context.json({ ...reply, ...warningsFor(arrival, warehouse) });
    })
    .post("/v1/import/parts/:source/:table?", async (context) => {
      const now = arrivalOf(context, warehouse);
      const { origin, arrived_ms } = context.req.query();
      const arrival = {
        ...now,
        origin,
        receivedMs: Math.min(Number(arrived_ms) || Infinity, now.receivedMs),
      };
      return context.json(
        await warehouse.intake.take(arrival, context.req.raw, (body) =>
          slicesOf(recordsIn(unpackPart(body))),
        ),
      );
    });
}
