import { Hono } from "hono";
import type { Shelf } from "../../modules/control/mod.ts";
import { suggest } from "../../modules/query/mod.ts";
import type { Warehouse } from "../../modules/runtime/mod.ts";
import { endpoint } from "./endpoint.ts";
import { ApiError } from "./errors.ts";
import { deletion } from "./schemas.ts";

const ACCEPT = endpoint({
  scope: "admin",
  summary: "Accept the drift that a table has shown",
  reply: deletion,
});

/** By table: drift that had come by then has been accepted, and is no longer shown. */
export type AcceptedDrift = Shelf<number>;

export async function driftStatus(
  { generations, parts }: Warehouse,
  accepted: AcceptedDrift,
): Promise<object> {
  const acceptedMs = await accepted.all();
  const tables = generations.flatMap(({ pipeline }) =>
    Array.from(pipeline.drift, ([{ name }, { findings }]) => {
      const open = findings.filter(({ sinceMs }) => sinceMs > (acceptedMs.get(name) ?? -Infinity));
      return [
        name,
        open.map(({ sinceMs, ...finding }) => ({ ...finding, since: parts.zone.format(sinceMs) })),
      ] as const;
    }),
  );
  return Object.fromEntries(tables.filter(([, findings]) => findings.length > 0));
}

export function driftRoutes(warehouse: Warehouse, accepted: AcceptedDrift): Hono {
  return new Hono().delete("/v1/drift/:table", ACCEPT, async (context) => {
    const table = context.req.param("table");
    const tables = warehouse.sourceTables.map(({ name }) => name);
    if (!tables.includes(table))
      throw new ApiError(
        404,
        "unknown_table",
        `No source table is named ${table}. ${suggest(table, tables)}`,
      );
    await accepted.put(table, warehouse.parts.now());
    return context.json({ data: { table, deleted: true }, meta: {} });
  });
}
