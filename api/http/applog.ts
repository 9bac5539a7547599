// The address that gmall's apps and its mock generator send their logs to.
import { Buffer } from "node:buffer";
import { type Context, Hono } from "hono";
import { z } from "zod";
import { BadBody, jsonRecords, type RawRecord, slicesOf, slicesOfBody } from "../../modules/ingestion/mod.ts";
import type { Warehouse } from "../../modules/runtime/mod.ts";
import { type Endpoint, endpoint } from "./endpoint.ts";
import { INGESTING, ingest } from "./ingest.ts";
import { waitParameter } from "./requests.ts";

const APPLOG: Endpoint = {
  ...INGESTING,
  opensAs: "applog",
  summary: "Send an app's log, as to gmall's log server",
  query: waitParameter.extend({ param: z.string().optional().describe("A record in JSON") }),
};
const WITH_BODY = endpoint({
  ...APPLOG,
  body: z.looseObject({}),
  consumes: ["application/x-www-form-urlencoded", "multipart/form-data"],
});

export function applogRoutes(warehouse: Warehouse): Hono {
  const take = (context: Context): Promise<Response> => {
    const arrival = { source: "applog", receivedMs: warehouse.parts.now(), snapshot: null };
    return ingest(context, warehouse, arrival, (body) => recordsOf(context, body));
  };
  return new Hono().get("/applog", endpoint(APPLOG), take).post("/applog", WITH_BODY, take);
}

async function* recordsOf({ req }: Context, body: Buffer): AsyncGenerator<RawRecord[]> {
  const params = [
    ...(req.queries("param") ?? []),
    ...(await paramsIn(body, req.header("Content-Type") ?? "")),
  ];
  if (params.length > 0) yield* slicesOf(params.values().flatMap((param) => jsonRecords(Buffer.from(param))));
  else if (body.length > 0) yield* slicesOfBody(body, null, {});
  else throw new BadBody("Send the record as a JSON body, or as param= in a form or the query string");
}

/** The body decides whether it is a form, since curl calls JSON one. */
async function paramsIn(body: Buffer, type: string): Promise<string[]> {
  if (!/^multipart\//i.test(type))
    return /^[\w.-]+=/.test(body.toString("latin1", 0, 100))
      ? new URLSearchParams(body.toString()).getAll("param")
      : [];
  try {
    const form = await new Response(body, { headers: { "Content-Type": type } }).formData();
    return await Promise.all(form.getAll("param").map((value) => new Response(value).text()));
  } catch {
    throw new BadBody("Cannot read the body as multipart/form-data");
  }
}
