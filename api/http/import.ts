// What `freshet import` calls. The command reads the file, so that the server only has to check and log its records.
import { Hono } from "hono";
import { z } from "zod";
import { type Catalog, type SnapshotDates, unpackPart } from "../../modules/files/mod.ts";
import { layoutOf, recordsIn, slicesOf } from "../../modules/ingestion/mod.ts";
import type { Warehouse } from "../../modules/runtime/mod.ts";
import { endpoint } from "./endpoint.ts";
import { arrivalOf, asOfParameter, receiptSchema, warningsFor } from "./ingest.ts";
import { count, time } from "./schemas.ts";

const dateReply = z.object({
  as_of: time,
  as_of_ms: z.int(),
  repeat: z.boolean().describe("The date is that of an earlier import of the same contents"),
  warnings: z.array(z.string()).optional(),
});
export type DateReply = z.output<typeof dateReply>;

const CATALOG = endpoint({
  scope: "ingest",
  summary: "For freshet import: list where files can go",
  reply: z.object({
    sources: z.array(z.looseObject({ name: z.string(), kind: z.string() })),
    tables: z.array(z.looseObject({ table: z.string() })),
  }),
});
const DATE = endpoint({
  scope: "ingest",
  summary: "For freshet import: settle the date of a file's rows",
  query: asOfParameter,
  reply: dateReply,
});
const PART = endpoint({
  scope: "ingest",
  summary: "For freshet import: send a part of a file",
  query: asOfParameter.extend({ origin: z.string().optional(), arrived_ms: z.int().optional() }),
  consumes: ["application/octet-stream"],
  reply: receiptSchema.extend({ usable: count }),
});

export function importRoutes(warehouse: Warehouse, dates: SnapshotDates): Hono {
  return new Hono()
    .get("/v1/import/catalog", CATALOG, (context) =>
      context.json({
        sources: warehouse.parts.model.sources.map(({ name, kind, secrets }) => ({ name, kind, secrets })),
        tables: warehouse.sourceTables.map(layoutOf),
      } satisfies Catalog),
    )
    .post("/v1/import/dates/:digest{[0-9a-f]+}/:source/:table?", DATE, async (context) => {
      const arrival = arrivalOf(context, warehouse);
      const { source, table = "", digest } = context.req.param();
      const isChosen = context.req.query("as_of") !== undefined;
      const asOfMs = arrival.snapshot?.asOfMs ?? arrival.receivedMs;
      const { dateMs, repeat } = await dates.settle(`${source}/${table}/${digest}`, asOfMs, isChosen);
      const reply: DateReply = { as_of: warehouse.parts.zone.format(dateMs), as_of_ms: dateMs, repeat };
      return context.json({ ...reply, ...warningsFor(arrival, warehouse) });
    })
    .post("/v1/import/parts/:source/:table?", PART, async (context) => {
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
