import { Buffer } from "node:buffer";
import {
  type ClickHouseClient,
  ClickHouseLogLevel,
  type ClickHouseSettings,
  createClient,
  type DataFormat,
  type QueryResult,
} from "@clickhouse/client";
import { reasonOf, ServerError } from "../../links/mod.ts";
import { SELECT_SETTINGS } from "./settings.ts";

/** How long a connection may be silent. A backfill's insert syncs hundreds of parts before it is answered. */
const SILENCE_MS_MAX = 120_000;
/** Room for the FORMAT clause that the client adds. */
const FORMAT_BYTES = 100;

/** The client reads the user, the password and its own options from the URL. Every statement names its database. */
export function clientOf(url: string): ClickHouseClient {
  try {
    return createClient({
      url: Object.assign(new URL(url), { pathname: "/" }),
      application: "freshet",
      request_timeout: SILENCE_MS_MAX,
      log: { level: ClickHouseLogLevel.OFF },
    });
  } catch (error) {
    const reason = error instanceof URIError ? "write a % in the user or password as %25" : reasonOf(error);
    throw new ServerError(`Cannot read FRESHET_SINK_URL: ${reason}`);
  }
}

export function ask<Format extends DataFormat>(
  client: ClickHouseClient,
  query: string,
  format: Format,
  signal?: AbortSignal,
  settings?: ClickHouseSettings,
): Promise<QueryResult<Format>> {
  signal?.throwIfAborted();
  const max_query_size = `${Buffer.byteLength(query) + FORMAT_BYTES}`;
  return client.query({
    query,
    format,
    clickhouse_settings: { ...SELECT_SETTINGS, max_query_size, ...settings },
    ...(signal && { abort_signal: signal }),
  });
}

export async function select<R>(client: ClickHouseClient, query: string, signal?: AbortSignal): Promise<R[]> {
  return (await (await ask(client, query, "JSONCompact", signal)).json<R>()).data;
}
