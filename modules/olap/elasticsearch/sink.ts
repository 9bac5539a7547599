import { ServerError } from "../../links/mod.ts";
import type { ServerSinkOptions, Sink } from "../sink.ts";

export const ElasticsearchSink = {
  open: (_options: ServerSinkOptions): Promise<Sink> =>
    Promise.reject(new ServerError("Elasticsearch is not supported by this version")),
};
