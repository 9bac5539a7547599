import { setTimeout } from "node:timers/promises";
import { type Context, Hono } from "hono";
import { stream } from "hono/streaming";
import { z } from "zod";
import { reasonOf } from "../../modules/links/mod.ts";
import type { Collector, Verify } from "../../modules/mysql/mod.ts";
import { suggest } from "../../modules/query/mod.ts";
import { endpoint } from "./endpoint.ts";
import { ApiError } from "./errors.ts";
import { waitParameter, wantsToWait } from "./requests.ts";
import { count, envelope, failure } from "./schemas.ts";

const tableParameter = z.object({ table: z.array(z.string()).optional().describe("By default, all") });
const orLateFailure = (data: z.ZodType): z.ZodType => z.union([envelope(data), z.object({ error: failure })]);

const SNAPSHOT = endpoint({
  scope: "admin",
  summary: "Read tables from MySQL again",
  query: tableParameter.extend(waitParameter.shape),
  statuses: [200, 202],
  reply: orLateFailure(z.object({ tables: z.array(z.string()) })),
});
const VERIFY = endpoint({
  scope: "admin",
  summary: "Compare the warehouse with MySQL, row by row",
  query: tableParameter,
  reply: orLateFailure(
    z.object({
      ok: z.boolean(),
      tables: z.array(z.looseObject({ table: z.string(), stored_as: z.string(), differing: count })),
      not_compared: z.array(z.object({ table: z.string(), reason: z.string() })),
    }),
  ),
});

/** Clients and proxies give up on a reply that is silent for long. */
const SILENCE_MS_MAX = 20_000;

interface MysqlParts {
  readonly running: () => Collector;
  readonly verify: Verify;
  /** A command that has opened the folder for itself has no collector running yet. */
  start(): Promise<void>;
}

export function mysqlRoutes({ running, verify, start }: MysqlParts): Hono {
  return new Hono()
    .use("/v1/mysql/*", (_context, next) => start().then(next))
    .post("/v1/mysql/snapshot", SNAPSHOT, async (context) => {
      const collector = running();
      const tables = chosen(context, await collector.tables(), "that Freshet reads from the database", [
        "wait",
      ]);
      const waits = wantsToWait(context);
      await collector.snapshot(tables);
      if (!waits) return context.json({ data: { tables }, meta: {} }, 202);
      return patiently(context, (signal) => collector.catchUp(tables, signal).then(() => ({ tables })));
    })
    .post("/v1/mysql/verify", VERIFY, (context) => {
      const collector = running();
      const known = new Set(collector.outlet.declared.map(({ spec }) => spec.name));
      const tables = chosen(context, [...known], "in the model", []);
      return patiently(context, (signal) => verify(collector, tables, signal));
    });
}

/** The tables that the request names, or with none named all of them. */
function chosen({ req }: Context, all: string[], where: string, otherParameters: string[]): string[] {
  const allowed = ["table", ...otherParameters];
  const stray = Object.keys(req.query()).find((name) => !allowed.includes(name));
  if (stray !== undefined)
    throw new ApiError(
      400,
      "invalid_parameter",
      `There is no parameter ${stray}. ${suggest(stray, allowed)}`,
    );
  const named = req.queries("table") ?? all;
  const unknown = named.find((table) => !all.includes(table));
  if (unknown === undefined) return named;
  throw new ApiError(404, "unknown_table", `There is no table ${unknown} ${where}. ${suggest(unknown, all)}`);
}

/** A slow answer begins with blank lines. Its status is sent by then, so a failure shows only in its body. */
async function patiently(
  context: Context,
  work: (signal: AbortSignal) => Promise<object>,
): Promise<Response> {
  const abandoned = new AbortController();
  const answer = work(AbortSignal.any([context.req.raw.signal, abandoned.signal])).then((data) => ({
    data,
    meta: {},
  }));
  const soon = (awaited: Promise<object>): Promise<object | null> =>
    Promise.race([awaited, setTimeout(SILENCE_MS_MAX, null, { ref: false })]);
  const quick = await soon(answer);
  if (quick) return context.json(quick);

  const outcome = answer.catch((error) => ({ error: { code: "unavailable", message: reasonOf(error) } }));
  context.header("Content-Type", "application/json");
  return stream(context, async (body) => {
    body.onAbort(() => abandoned.abort());
    do await body.write("\n");
    while (!(await soon(outcome)));
    await body.write(JSON.stringify(await outcome));
  });
}
