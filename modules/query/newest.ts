import type { Zone } from "../calendar/mod.ts";
import type { TableSchema } from "../model/mod.ts";
import type { PlanRunner } from "./answers.ts";
import { wholeTable } from "./plan.ts";

/** The greatest time of a table's rows that is not past `untilMs`, if there is one. */
export async function newestIn(
  sink: Pick<PlanRunner, "query">,
  table: TableSchema,
  zone: Zone,
  untilMs: number,
): Promise<number | null> {
  if (table.time === null) return null;
  const [row] = await sink.query({
    ...wholeTable(table, zone),
    fields: [],
    grouped: true,
    totals: [{ name: "newest", aggregate: "max", column: table.time, type: { kind: "time" } }],
    where: { test: "<=", of: table.time, value: untilMs },
  });
  return (row?.newest ?? null) as number | null;
}
