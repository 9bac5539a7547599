import { ServerError } from "../../links/mod.ts";
import type { ServerSinkOptions, Sink } from "../sink.ts";

export const ClickHouseSink = {
  open: (_options: ServerSinkOptions): Promise<Sink> =>
    Promise.reject(new ServerError("ClickHouse is not supported by this version")),
};
