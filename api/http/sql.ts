import { Hono } from "hono";
import { z } from "zod";
import { originsOf } from "../../modules/model/mod.ts";
import { SQL_BYTES_MAX } from "../../modules/olap/mod.ts";
import { type Answer, parseWith, withDeadline } from "../../modules/query/mod.ts";
import type { Warehouse } from "../../modules/runtime/mod.ts";
import type { Extension } from "../wiring/extension.ts";
import { endpoint } from "./endpoint.ts";
import { ApiError } from "./errors.ts";
import { ANSWERS, reply } from "./reply.ts";
import { limitedTo } from "./requests.ts";

const body = z.strictObject(
  { sql: z.string("must be a SELECT, as text") },
  'send JSON such as {"sql": "SELECT 1"}',
);

export function sqlRoutes(warehouse: Warehouse, extensions: readonly Extension[]): Hono {
  async function select(sql: string, signal: AbortSignal): Promise<Answer> {
    const { reader } = warehouse;
    const { model, zone } = warehouse.parts;
    if (!reader.select)
      throw new ApiError(400, "sql_unsupported", "SQL needs DuckDB or ClickHouse as the sink: use /v1/query");
    const { tables, ...answer } = await reader.select({ sql, tables: model.tables, zone }, signal);
    const origins = model.tables
      .filter(({ name }) => tables.includes(name))
      .flatMap((table) => originsOf(table, table.key));
    return { ...answer, zone, origins: [...new Set(origins)], meta: {} };
  }

  return new Hono().post(
    "/sql",
    endpoint({ ...ANSWERS, scope: "sql", summary: "Run one read-only SELECT over the model's tables", body }),
    limitedTo(SQL_BYTES_MAX, "A statement"),
    async (context) => {
      const { sql } = parseWith(body, await context.req.json().catch(() => null), "invalid_query", ["sql"]);
      const ask = () => withDeadline(context.req.raw.signal, (signal) => select(sql, signal));
      return reply(context, warehouse, ask, extensions);
    },
  );
}
